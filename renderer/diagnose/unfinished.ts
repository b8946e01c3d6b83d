import { everyProblem } from '../../shared/diagnosis/verdict';
import { newestUnfinished, type RunSummary } from '../../shared/journal/summary';
import type { Assessment, Finding } from '../../shared/model';
import { latestRecord } from '../../shared/queries/record';
import { api } from '../api';
import { useLoaded } from '../components/useLoaded';
import { useWizard } from '../state/store';

/** This cluster's unfinished run, from this machine's journals. Undefined until those are read. */
export function useUnfinishedRun(): RunSummary | null | undefined {
  const { connect, assessment, activity } = useWizard((state) => state.session);
  const replanning = useWizard((state) => state.replanning);
  const { value: runs, problem } = useLoaded(api.listRuns, String(activity === 'diagnosing'));
  if (!runs) return problem ? null : undefined;
  const summary = connect && newestUnfinished(runs, connect);
  if (!summary || summary.run === replanning) return null;
  // A colleague may have taken it over from another machine.
  const isSuperseded = assessment && (latestRecord(assessment)?.run ?? '') > summary.run;
  return isSuperseded ? null : summary;
}

/** The hosts' own word, which needs no journal. */
export function unfinishedFinding({ findings }: Assessment): Finding | undefined {
  return everyProblem(findings).find(({ id }) => id === 'unfinished-run');
}
