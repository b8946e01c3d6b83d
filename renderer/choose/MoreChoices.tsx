import { useState, type ReactNode } from 'react';
import type { Choices, Decision } from '../../shared/model';
import { backupsIn } from '../../shared/queries/data-sources';
import { Disclosure } from '../components/Disclosure';
import { Section } from '../components/layout';
import { choose } from '../state/planning';
import { useWizard } from '../state/store';
import { SnapshotAnswers } from './SnapshotAnswers';
import { Endpoint, PlaceForm, WordForm } from './typed-answers';

/** Choices that the plan does not ask for, but that the operator may make. */
export function MoreChoices({ choices, asked }: { choices: Choices; asked: Decision['kind'][] }): ReactNode {
  const assessment = useWizard((state) => state.session.assessment);
  const hasKubernetes = assessment?.hosts.some((host) => host.kubernetes);
  const offersSnapshot = !asked.includes('snapshot');
  if (!offersSnapshot && !hasKubernetes) return null;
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
