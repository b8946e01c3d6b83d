import { CircleCheck, CircleX, Info, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../shared/errors';
import type { Tone } from './Status';

const icons: Record<Tone, LucideIcon> = {
  quiet: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleX,
};

interface Props {
  tone: Tone;
  title: ReactNode;
  icon?: LucideIcon;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone, title, icon: Icon = icons[tone], actions, children }: Props): ReactNode {
  return (
    <div className="callout" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon className="toned" />
      <div className="stack tight grow">
        <strong className="lines">{title}</strong>
        {children}
        {actions && <div className="row wrap callout-actions">{actions}</div>}
      </div>
    </div>
  );
}

export function ProblemCallout({ problem, actions }: { problem: Problem; actions?: ReactNode }): ReactNode {
  return (
    <Callout tone="bad" title={problem.message} actions={actions}>
      {problem.advice && <p className="lines">{problem.advice}</p>}
    </Callout>
  );
}
