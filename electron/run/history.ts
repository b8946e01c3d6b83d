// The runs that this machine has a journal of.
import { toProblem } from '../../shared/errors';
import type { JournalEvent } from '../../shared/journal/events';
import { foldJournal, type RunState } from '../../shared/journal/fold';
import { Impasse, planMove } from '../../shared/journal/moves';
import { summarize, type RunSummary } from '../../shared/journal/summary';
import { listRunIds, readFirstEvent, readJournal } from './journal';

/** What a run did can also be read from its hosts, so a journal that is lost or damaged still leaves a way on. */
export async function loadRun(run: string): Promise<{ events: JournalEvent[]; state: RunState }> {
  try {
    const events = await readJournal(run);
    return { events, state: foldJournal(events) };
  } catch (error) {
    const { message, advice } = toProblem(error);
    const move = planMove((await readFirstEvent(run))?.connect ?? {}, 'It finishes or takes back an unfinished run.');
    throw new Impasse({ kind: 'input', message, advice }, [move]);
  }
}

async function damagedRun(run: string, { message, moves }: Impasse): Promise<RunSummary> {
  const first = await readFirstEvent(run);
  return {
    run,
    cluster: first?.assessment.inventory.name ?? 'Unknown cluster',
    connect: { inventory: first?.connect.inventory, host: first?.connect.host },
    title: first?.plan.title ?? `Run ${run}`,
    createdAt: first?.at ?? run.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6.000Z'),
    ...{ outcome: null, undone: false, hasChanged: false, left: null, resumable: false },
    ...{ hasUrgentFollowUps: false, observed: null, moves, damage: message },
  };
}

/** Newest first. */
export async function listRuns(): Promise<RunSummary[]> {
  const runs: RunSummary[] = [];
  for (const run of await listRunIds()) {
    const summary = loadRun(run).then(
      ({ state }) => summarize(state),
      (error: Impasse) => damagedRun(run, error),
    );
    runs.push(await summary);
  }
  return runs.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}
