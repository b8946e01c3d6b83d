import { CircleCheck, CircleHelp } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { Badge } from '../components/Status';

const TONES = { answered: 'good', optional: 'quiet', open: 'accent' };

interface Props {
  question: string;
  advice: string;
  state: keyof typeof TONES;
  badge?: string;
  children: ReactNode;
}

export function QuestionCard({ question, advice, state, badge, children }: Props): ReactNode {
  const id = useId();
  const Mark = state === 'answered' ? CircleCheck : CircleHelp;
  return (
    <div className="card decision" role="group" aria-labelledby={id}>
      <Mark
        className="toned"
        data-tone={TONES[state]}
        role="img"
        aria-label={state === 'answered' ? 'Answered' : 'Not answered'}
      />
      <div className="stack grow">
        <div>
          <h2 id={id}>
            {question} {badge && <Badge>{badge}</Badge>}
          </h2>
          <p className="muted advice">{advice}</p>
        </div>
        {children}
      </div>
    </div>
  );
}
