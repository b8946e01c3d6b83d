import { ArrowRight, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { verdictOf } from '../../shared/diagnosis/verdict';
import type { RunSummary } from '../../shared/journal/summary';
import type { Assessment } from '../../shared/model';
import { Button } from '../components/Button';
import { MoveButtons } from '../run/Moves';
import { refresh, show } from '../state/actions';
import { useMoves } from '../state/moves';
import { planToApprove } from '../state/planning';
import { useWizard } from '../state/store';
import { unfinishedFinding } from './unfinished';

const toChoose = (): void => show({ screen: 'choose' });

/** Choose is passed over when there is nothing to ask. */
export function NextStep({ assessment }: { assessment: Assessment }): ReactNode {
  const { plan, status } = useWizard((state) => state.draft);
  const approvable = useWizard(planToApprove);
  const next = (label: string, onClick?: () => void): ReactNode => (
    <Button variant="primary" icon={ArrowRight} busy={!onClick} onClick={onClick}>
      {label}
    </Button>
  );
  if (status.kind === 'stale' || status.kind === 'planning') return next('Planning');
  const asks = status.kind === 'failed' || plan?.decisions.length || unfinishedFinding(assessment);
  if (asks) return next('Choose a repair', toChoose);
  const isHealthy = verdictOf(assessment) === 'healthy';
  return (
    <>
      {!(isHealthy && approvable) && (
        <Button variant="quiet" onClick={toChoose}>
          {plan?.refusals.length ? 'Why no repair?' : 'Other choices'}
        </Button>
      )}
      {isHealthy && <Button onClick={toChoose}>Add or retire members</Button>}
      {approvable ? (
        next('Review the plan', () => show({ screen: 'review' }))
      ) : (
        <Button variant="primary" icon={RefreshCw} onClick={refresh}>
          Check again
        </Button>
      )}
    </>
  );
}

/** In place of the next step, where a run from this machine did not finish. */
export function WaysOn({ summary: { run, moves } }: { summary: RunSummary }): ReactNode {
  const onPlan = (): void => {
    useWizard.setState({ replanning: run });
    toChoose();
  };
  return <MoveButtons run={run} moves={useMoves(run, moves)} place="bar" onPlan={onPlan} />;
}
