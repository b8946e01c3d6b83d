import './review.css';
import { Download, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Assessment, Choices, Plan } from '../../shared/model';
import { countOf } from '../../shared/words';
import { api } from '../api';
import { ChooseScreen } from '../choose/ChooseScreen';
import { Sources } from '../choose/Sources';
import { Button } from '../components/Button';
import { Callout } from '../components/Callout';
import { Dialog } from '../components/Dialog';
import { Loading } from '../components/Loading';
import { Bullets, ShowMoreList, someOf } from '../components/ShowMoreList';
import { Checkbox, TextField } from '../components/fields';
import { Facts, Section } from '../components/layout';
import { Screen } from '../shell/Screen';
import { refresh, save, show, startRun } from '../state/actions';
import { hasAnswers } from '../state/answers';
import { planToApprove } from '../state/planning';
import { isBusy, useWizard } from '../state/store';
import { Answers } from './Answers';
import { BeforeAndAfter } from './BeforeAndAfter';
import { PlannedSteps } from './PlannedSteps';

export function ReviewScreen(): ReactNode {
  const plan = useWizard(planToApprove);
  const assessment = useWizard((state) => state.session.assessment);
  const { choices, status } = useWizard((state) => state.draft);
  if (plan && assessment) return <Review key={plan.id} plan={plan} assessment={assessment} choices={choices} />;
  // A new diagnosis may raise new questions.
  if (status.kind === 'ready' || status.kind === 'failed') return <ChooseScreen />;
  return (
    <Screen title="Planning again…">
      <Loading>The plan follows what the hosts show now.</Loading>
    </Screen>
  );
}

function Review({ plan, assessment, choices }: { plan: Plan; assessment: Assessment; choices: Choices }): ReactNode {
  const busy = useWizard(isBusy);
  const refused = useWizard((state) => state.problem?.kind === 'refused');
  const [stepByStep, setStepByStep] = useState(false);
  const [detailed, setDetailed] = useState(false);
  const [confirming, setConfirming] = useState(false);
  const changing = plan.steps.filter(({ changes, skip }) => changes && !skip);
  const hosts = [...new Set(changing.flatMap(({ host }) => host ?? []))];
  const skipped = plan.steps.filter(({ skip }) => skip);
  const start = (): void => {
    setConfirming(false);
    startRun(stepByStep, (pace) => api.recover(plan.id, pace));
  };

  return (
    <Screen
      title={plan.title}
      lead={
        <>
          {countOf(plan.steps.length, 'step')}
          {hosts.length > 0 && `, with changes on ${someOf(hosts)}`}. What you see here is what runs: if the cluster
          changes first, the run stops.
        </>
      }
      actions={
        <>
          <Button
            onClick={() => show({ screen: plan.decisions.length > 0 || hasAnswers(choices) ? 'choose' : 'diagnose' })}
          >
            Back
          </Button>
          {refused && <Button onClick={refresh}>Check again</Button>}
          <span className="grow" />
          <Checkbox checked={stepByStep} onChange={setStepByStep}>
            Step by step
          </Checkbox>
          <Button
            variant={plan.losesData ? 'danger' : 'primary'}
            icon={Play}
            busy={busy}
            // The button that led here was in the same place, so the second half of a double click must not count.
            onClick={({ detail }) => detail < 2 && (plan.losesData ? setConfirming(true) : start())}
          >
            {plan.title}
          </Button>
        </>
      }
    >
      <BeforeAndAfter assessment={assessment} choices={choices} plan={plan} />
      <Section title="What can be lost">
        <Risks plan={plan} />
        {plan.sources.length > 0 && <Sources sources={plan.sources} />}
      </Section>
      <Answers choices={choices} />
      {(skipped.length > 0 || plan.followUps.length > 0) && (
        <Section title="What will be skipped or left to you">
          <div className="card divided">
            <ShowMoreList items={skipped} limit={8} className="divided">
              {({ id, title, skip, followUp }) => (
                <li key={id} className="left-over">
                  <strong>{title}</strong>
                  <p className="muted">{[skip, followUp?.text].filter(Boolean).join(' ')}</p>
                </li>
              )}
            </ShowMoreList>
            <ShowMoreList items={plan.followUps} limit={8} className="divided">
              {({ text }, index) => (
                <li key={index} className="left-over">
                  {text}
                </li>
              )}
            </ShowMoreList>
          </div>
        </Section>
      )}
      <Section title="Backups and the way back">
        <div className="card padded">
          <Facts
            rows={[
              [
                'Backups',
                <>
                  Nothing is deleted. Data and files are set aside on each host, in <code>{plan.asideFolder}</code>.
                </>,
              ],
              [
                'Way back',
                'You can stop after any step. Undo puts data and files back, and refuses if that would drop newer writes.',
              ],
            ]}
          />
        </div>
      </Section>
      <Section
        title="Steps"
        beside={
          <>
            <Button variant="quiet" onClick={() => setDetailed(!detailed)}>
              {detailed ? 'Fold all' : 'Show all commands'}
            </Button>
            <Button icon={Download} onClick={() => save({ document: 'runbook', format: 'md' })}>
              Export as a runbook
            </Button>
          </>
        }
      >
        <PlannedSteps steps={plan.steps} open={detailed} />
        <p className="muted small">
          Plan <code>{plan.id}</code>
        </p>
      </Section>
      {confirming && (
        <ConfirmLoss
          plan={plan}
          name={assessment.inventory.name}
          onConfirm={start}
          onClose={() => setConfirming(false)}
        />
      )}
    </Screen>
  );
}

function Risks({ plan: { losesData, risks } }: { plan: Plan }): ReactNode {
  return (
    <Callout
      tone={losesData ? 'bad' : risks.length > 0 ? 'warn' : 'good'}
      title={losesData ? 'This plan drops data that is known to exist' : 'No data that is known to exist is dropped'}
    >
      <Bullets items={risks} />
    </Callout>
  );
}

function ConfirmLoss(props: { plan: Plan; name: string; onConfirm: () => void; onClose: () => void }): ReactNode {
  const { plan, name, onConfirm, onClose } = props;
  const [typed, setTyped] = useState('');
  return (
    <Dialog
      title={`Lose data on ${name}?`}
      onClose={onClose}
      action={{ label: plan.title, danger: true, disabled: typed.trim() !== name.trim(), run: onConfirm }}
    >
      <Risks plan={plan} />
      <TextField
        label={
          <>
            Type the cluster&apos;s name, <code>{name}</code>, to go on
          </>
        }
        autoFocus
        value={typed}
        onChange={setTyped}
      />
    </Dialog>
  );
}
