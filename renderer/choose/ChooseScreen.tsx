import './choose.css';
import { ArrowRight, ShieldAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { verdictOf } from '../../shared/diagnosis/verdict';
import { choicesNeeded, type Plan } from '../../shared/model';
import { countOf } from '../../shared/words';
import { Button } from '../components/Button';
import { Callout, ProblemCallout } from '../components/Callout';
import { Loading } from '../components/Loading';
import { Bullets, ShowMoreList } from '../components/ShowMoreList';
import { Section } from '../components/layout';
import { unfinishedFinding } from '../diagnose/unfinished';
import { Screen } from '../shell/Screen';
import { refresh, show } from '../state/actions';
import { hasAnswers } from '../state/answers';
import { clearChoices, planToApprove } from '../state/planning';
import { useWizard, type Draft } from '../state/store';
import { DecisionCard } from './DecisionCard';
import { EarlierRun } from './EarlierRun';
import { MEMBER_CHANGES_ADVICE, MemberChanges } from './MemberChanges';
import { MoreChoices } from './MoreChoices';
import { QuestionCard } from './QuestionCard';
import { Sources } from './Sources';

export function ChooseScreen(): ReactNode {
  const draft = useWizard((state) => state.draft);
  const approvable = useWizard(planToApprove);
  const { plan, status, choices } = draft;
  const planning = status.kind === 'stale' || status.kind === 'planning';
  const assessment = useWizard((state) => state.session.assessment);
  const isHealthy = !!assessment && verdictOf(assessment) === 'healthy';
  const isUnfinished = !!assessment && !!unfinishedFinding(assessment);
  const asked = plan?.decisions.map(({ kind }) => kind) ?? [];
  return (
    <Screen
      title={isUnfinished ? 'Go on from the earlier run' : isHealthy ? 'Change the cluster' : titleOf(plan)}
      lead="Your answers shape the plan. Nothing changes until you approve it on the next page."
      actions={
        <>
          <Button onClick={() => show({ screen: 'diagnose' })}>Back</Button>
          {hasAnswers(choices) && (
            <Button variant="quiet" onClick={clearChoices}>
              Clear answers
            </Button>
          )}
          <span className="action-note grow muted clip" role="status">
            {progressOf(draft)}
          </span>
          <Button
            variant="primary"
            icon={ArrowRight}
            busy={planning}
            disabled={!planning && !approvable}
            onClick={() => show({ screen: 'review' })}
          >
            Review the plan
          </Button>
        </>
      }
    >
      {!plan && planning && <Loading>Planning…</Loading>}
      {assessment && <EarlierRun assessment={assessment} choices={choices} />}
      {isHealthy && (
        <QuestionCard
          question="Add or retire members?"
          advice={MEMBER_CHANGES_ADVICE}
          state={(choices.add ?? choices.retire) ? 'answered' : 'optional'}
        >
          <MemberChanges assessment={assessment} choices={choices} />
        </QuestionCard>
      )}
      {plan && plan.decisions.length > 0 && (
        <ShowMoreList items={plan.decisions} limit={20} className="stack">
          {(decision) => (
            <li key={decision.kind === 'gone' ? `gone ${decision.host}` : decision.kind}>
              <DecisionCard decision={decision} choices={choices} />
            </li>
          )}
        </ShowMoreList>
      )}
      {(status.kind === 'failed' || !!plan?.refusals.length) && (
        <div ref={reveal}>
          {status.kind === 'failed' ? <ProblemCallout problem={status.problem} /> : plan && <Refusals plan={plan} />}
        </div>
      )}
      {plan && plan.sources.length > 0 && (
        <Section title="Copies of the data">
          <Sources sources={plan.sources} />
        </Section>
      )}
      <MoreChoices choices={choices} asked={isHealthy ? [...asked, 'members'] : asked} />
    </Screen>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

function titleOf(plan: Plan | null): string {
  if (!plan || plan.decisions.length > 0) return 'What only you can know';
  return plan.refusals.length > 0 ? 'There is no safe repair yet' : 'There is nothing that you must decide';
}

function progressOf({ plan, status }: Draft): string {
  if (status.kind === 'failed') return 'No plan could be made';
  if (!plan || status.kind !== 'ready') return '';
  const open = choicesNeeded(plan).length;
  if (plan.refusals.length > 0) return 'Refused';
  if (open > 0) return `${countOf(open, 'question')} left`;
  return plan.steps.length > 0 ? plan.title : 'No change is planned';
}

function Refusals({ plan: { refusals } }: { plan: Plan }): ReactNode {
  return (
    <Callout
      tone="bad"
      icon={ShieldAlert}
      title="Requorum will not go on. Nothing was changed."
      actions={<Button onClick={refresh}>Check again</Button>}
    >
      <Bullets items={refusals} />
    </Callout>
  );
}
