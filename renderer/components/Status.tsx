import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone as ReportTone } from '../../shared/report/document';

export type Tone = ReportTone | 'accent';

/** How a state is shown: always a word and a shape, so that colour is never needed. */
export interface Indicator {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export function StatusIcon({ indicator: { icon: Icon, tone } }: { indicator: Indicator }): ReactNode {
  return <Icon data-tone={tone} className={Icon === LoaderCircle ? 'toned spin' : 'toned'} />;
}

export function Status({ indicator }: { indicator: Indicator }): ReactNode {
  return (
    <span className="status" data-tone={indicator.tone}>
      <StatusIcon indicator={indicator} />
      {indicator.label}
    </span>
  );
}

export function Badge({ tone = 'quiet', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}
