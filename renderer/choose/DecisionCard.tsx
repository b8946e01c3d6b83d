import { CircleCheck, CircleHelp } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import type { Choices, Decision } from '../../shared/model';
import { agree, listOf } from '../../shared/words';
import { Badge } from '../components/Status';
import { Option } from '../components/fields';
import { choose } from '../state/planning';
import { GoneAnswers } from './GoneAnswers';
import { SnapshotAnswers } from './SnapshotAnswers';
import { CertificateNames, Endpoint } from './typed-answers';

interface Props {
  decision: Decision;
  choices: Choices;
}

export function DecisionCard({ decision, choices }: Props): ReactNode {
  const id = useId();
  const Mark = decision.answered ? CircleCheck : CircleHelp;
  return (
    <div className="card decision" role="group" aria-labelledby={id}>
      <Mark
        className="toned"
        data-tone={decision.answered ? 'good' : decision.optional ? 'quiet' : 'accent'}
        role="img"
        aria-label={decision.answered ? 'Answered' : 'Not answered'}
      />
      <div className="stack grow">
        <div>
          <h2 id={id}>
            {decision.question} {decision.optional && <Badge>Optional</Badge>}
          </h2>
          <p className="muted advice">{decision.advice}</p>
        </div>
        <Answers decision={decision} choices={choices} />
      </div>
    </div>
  );
}

function Answers({ decision, choices }: Props): ReactNode {
  const consent = (choice: 'confirmOff' | 'acceptDataLoss', title: string): ReactNode => (
    <Option title={title} checked={!!choices[choice]} onChange={(given) => choose({ [choice]: given || undefined })} />
  );
  switch (decision.kind) {
    case 'gone':
      return <GoneAnswers decision={decision} choices={choices} />;
    case 'confirm-off':
      return consent(
        'confirmOff',
        `${listOf(decision.hosts)} ${agree(decision.hosts, 'is', 'are')} powered off or isolated`,
      );
    case 'accept-data-loss':
      return consent('acceptDataLoss', 'I accept that this data is lost');
    case 'keep':
      return (
        <div className="options">
          {decision.candidates.map(({ host, detail }) => (
            <Option
              key={host}
              group="keep"
              title={`Keep the data on ${host}`}
              detail={detail}
              recommended={host === decision.recommended}
              checked={choices.keep === host}
              onChange={() => choose({ keep: host })}
            />
          ))}
        </div>
      );
    case 'snapshot':
      return <SnapshotAnswers found={decision.backups} snapshot={choices.snapshot} />;
    case 'endpoint':
      return <Endpoint recommended={decision.recommended} endpoint={choices.endpoint} />;
    case 'cert-sans':
      return <CertificateNames recommended={decision.recommended} names={choices.certSans} />;
  }
}
