import type { ReactNode } from 'react';
import type { Choices, Decision } from '../../shared/model';
import { agree, listOf } from '../../shared/words';
import { Option } from '../components/fields';
import { choose } from '../state/planning';
import { useWizard } from '../state/store';
import { GoneAnswers } from './GoneAnswers';
import { QuestionCard } from './QuestionCard';
import { SnapshotAnswers } from './SnapshotAnswers';
import { isInherited } from './earlier-run';
import { CertificateNames, Endpoint } from './typed-answers';

interface Props {
  decision: Decision;
  choices: Choices;
}

export function DecisionCard({ decision, choices }: Props): ReactNode {
  const { question, advice, answered, optional } = decision;
  const inherited = useWizard(({ session }) => isInherited(session.assessment, decision));
  const state = answered || inherited ? 'answered' : optional ? 'optional' : 'open';
  const badge = inherited ? 'From the earlier run' : optional ? 'Optional' : undefined;
  return (
    <QuestionCard {...{ question, advice, state, badge }}>
      <Answers decision={decision} choices={choices} />
    </QuestionCard>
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
