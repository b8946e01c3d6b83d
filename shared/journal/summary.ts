import type { ConnectOptions } from '../model';
import type { Move, Outcome } from './events';
import { hasTouched, isUndoing, openFollowUps, stepsLeft, type RunState } from './fold';
import { movesOf } from './moves';
import { observedOf, type Observed } from './observed';

export type ClusterAddress = Pick<ConnectOptions, 'inventory' | 'host'>;

export interface RunSummary {
  run: string;
  cluster: string;
  /** The inventory, or else the one node, that it connected to. */
  connect: ClusterAddress;
  title: string;
  createdAt: string;
  /** Null if it is running or was interrupted, or its journal is damaged. */
  outcome: Outcome | null;
  undone: boolean;
  /** It began a change, whether or not that was undone. */
  hasChanged: boolean;
  /** `work`: the recovery itself, or its undo, is unfinished. `clean-up`: it recovered, but skipped steps. */
  left: 'work' | 'clean-up' | null;
  /** It has steps for a resume to do. `moves` says whether that would work. */
  resumable: boolean;
  hasUrgentFollowUps: boolean;
  observed: Observed | null;
  moves: Move[];
  /** Why its journal cannot be read. */
  damage: string | null;
}

export function summarize(state: RunState): RunSummary {
  const isUnfinished = !state.undone && (state.outcome === null || (stepsLeft(state).length > 0 && hasTouched(state)));
  const { inventory, host } = state.connect;
  return {
    run: state.run,
    cluster: state.assessment.inventory.name,
    connect: { inventory, host },
    title: state.plan.title,
    createdAt: state.createdAt,
    outcome: state.outcome,
    undone: state.undone,
    hasChanged: hasTouched(state) || isUndoing(state),
    left: isUnfinished ? (state.outcome === 'recovered' ? 'clean-up' : 'work') : null,
    resumable: isUnfinished && !isUndoing(state),
    hasUrgentFollowUps: openFollowUps(state).some(({ urgent }) => urgent),
    observed: observedOf(state),
    moves: movesOf(state),
    damage: null,
  };
}

/**
 * The run that should lead the screen for a cluster, from runs that are newest first. A later run that changed
 * something supersedes earlier ones. One whose journal is damaged is left to the diagnosis, which reads the hosts.
 */
export function newestUnfinished(runs: readonly RunSummary[], { inventory, host }: ClusterAddress): RunSummary | null {
  const own = runs.filter(({ connect }) =>
    inventory ? connect.inventory === inventory : host && connect.host === host,
  );
  const newest = own.find(({ hasChanged, left, damage }) => hasChanged || left || damage);
  return newest?.left ? newest : null;
}
