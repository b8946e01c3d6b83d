import { useState, type ReactNode } from 'react';
import type { Choices, Decision } from '../../shared/model';
import { backupsIn } from '../../shared/queries/data-sources';
import { Disclosure } from '../components/Disclosure';
import { Section } from '../components/layout';
import { choose } from '../state/planning';
import { useWizard } from '../state/store';
import { MEMBER_CHANGES_ADVICE, MemberChanges } from './MemberChanges';
import { SnapshotAnswers } from './SnapshotAnswers';
import { Endpoint, PlaceForm, WordForm } from './typed-answers';

interface Props {
  choices: Choices;
  /** What the screen offers further up. */
  asked: (Decision['kind'] | 'members')[];
}

/** Choices that the plan does not ask for, but that the operator may make. */
export function MoreChoices({ choices, asked }: Props): ReactNode {
  const assessment = useWizard((state) => state.session.assessment);
  const hasKubernetes = assessment?.hosts.some((host) => host.kubernetes);
  const offersSnapshot = !asked.includes('snapshot');
  const offersMembers = assessment && !asked.includes('members');
  if (!offersSnapshot && !offersMembers && !hasKubernetes) return null;
  return (
    <Section title="Other choices">
      <div className="card divided rows">
        {offersSnapshot && (
          <Choice
            title="Restore a snapshot"
            otherwise="Goes back in time: later writes are lost"
            made={!!choices.snapshot}
          >
            <SnapshotAnswers found={assessment ? backupsIn(assessment) : []} snapshot={choices.snapshot} />
          </Choice>
        )}
        {offersMembers && (
          <Choice
            title="Add or retire members"
            otherwise="Grow, shrink, or swap a live host"
            made={!!(choices.add ?? choices.retire)}
          >
            <p className="muted advice">{MEMBER_CHANGES_ADVICE}</p>
            <MemberChanges assessment={assessment} choices={choices} />
          </Choice>
        )}
        {hasKubernetes && (
          <Choice
            title="Use another kubeconfig"
            otherwise="By default, the admin's on a surviving node"
            made={!!(choices.kubeconfig ?? choices.context)}
          >
            <PlaceForm what="kubeconfig" place={choices.kubeconfig} onChange={(kubeconfig) => choose({ kubeconfig })} />
            <WordForm
              label="Context"
              action="Use this context"
              value={choices.context}
              onChange={(context) => choose({ context })}
            />
          </Choice>
        )}
        {hasKubernetes && !asked.includes('endpoint') && (
          <Choice
            title="Move the control-plane endpoint"
            otherwise="Only if the old one is gone"
            made={!!choices.endpoint}
          >
            <Endpoint endpoint={choices.endpoint} />
          </Choice>
        )}
      </div>
    </Section>
  );
}

function Choice(props: { title: string; otherwise: string; made: boolean; children: ReactNode }): ReactNode {
  const [startsOpen] = useState(props.made);
  return (
    <Disclosure open={startsOpen} summary={props.title} hint={props.made ? 'Chosen' : props.otherwise}>
      {props.children}
    </Disclosure>
  );
}
