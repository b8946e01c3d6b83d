import type { Outcome } from '../journal/events';
import type { StepState } from '../journal/fold';
import type {
  ClusterKey,
  EtcdCluster,
  Finding,
  HostState,
  LogPosition,
  MemberState,
  MemberView,
  Verdict,
} from '../model';
import { countOf } from '../words';
import type { Status } from './document';

export const OUTCOMES: Record<Outcome | 'unfinished', Status> = {
  healthy: { status: 'Healthy', tone: 'good' },
  recovered: { status: 'Recovered', tone: 'good' },
  partial: { status: 'Partly done', tone: 'warn' },
  refused: { status: 'Refused', tone: 'warn' },
  failed: { status: 'Failed', tone: 'bad' },
  unfinished: { status: 'Not finished', tone: 'warn' },
};

export const STEP_STATUSES: Record<StepState['status'] | 'interrupted', Status> = {
  done: { status: 'Done', tone: 'good' },
  unchanged: { status: 'Unchanged', tone: 'quiet' },
  skipped: { status: 'Skipped', tone: 'warn' },
  failed: { status: 'Failed', tone: 'bad' },
  running: { status: 'Not ended', tone: 'warn' },
  interrupted: { status: 'Interrupted', tone: 'bad' },
  'not-started': { status: 'Not started', tone: 'quiet' },
};

export const SEVERITIES: Record<Finding['severity'], Status> = {
  critical: { status: 'Critical', tone: 'bad' },
  problem: { status: 'Problem', tone: 'bad' },
  warning: { status: 'Warning', tone: 'warn' },
};

export const VERDICTS: Record<Verdict, Status> = {
  healthy: { status: 'Healthy', tone: 'good' },
  unknown: { status: 'Unknown', tone: 'warn' },
  problem: SEVERITIES.problem,
  critical: SEVERITIES.critical,
};

/** What stands in place of an empty list of findings. */
export function noFindings(verdict: Verdict): string {
  return verdict === 'healthy' ? 'Nothing is wrong.' : 'Too little was seen to tell whether anything is wrong.';
}

export const HOST_STATES: Record<HostState, Status> = {
  healthy: { status: 'Healthy', tone: 'good' },
  broken: { status: 'Broken', tone: 'bad' },
  unreachable: { status: 'Unreachable', tone: 'bad' },
  spare: { status: 'Spare', tone: 'quiet' },
  foreign: { status: 'Other cluster', tone: 'quiet' },
  unknown: { status: 'Unknown', tone: 'warn' },
};

export const MEMBER_STATES: Record<MemberState, Status> = {
  serving: { status: 'Serving', tone: 'good' },
  running: { status: 'No quorum', tone: 'warn' },
  'alive-to-peers': { status: 'Alive to peers', tone: 'warn' },
  stopped: { status: 'Stopped', tone: 'bad' },
  wiped: { status: 'Wiped', tone: 'bad' },
  damaged: { status: 'Damaged', tone: 'bad' },
  stray: { status: 'In another cluster', tone: 'bad' },
  unreachable: { status: 'Unreachable', tone: 'bad' },
  unknown: { status: 'Unknown', tone: 'warn' },
};

export const QUORUM_STATES: Record<EtcdCluster['quorum'], Status> = {
  held: { status: 'Quorum held', tone: 'good' },
  lost: { status: 'Quorum lost', tone: 'bad' },
  unknown: { status: 'Quorum unknown', tone: 'warn' },
};

export function votersText({ quorum, voters, votersUp, votersNeeded }: EtcdCluster): string {
  return `${votersUp} of ${countOf(voters, 'voter')} ${quorum === 'unknown' ? 'seen' : 'up'}, ${votersNeeded} needed`;
}

export const CLUSTER_NAMES: Record<ClusterKey, string> = { main: 'etcd', events: 'etcd for events' };

/** Stands in a table for what is not known or does not apply. */
export const NONE = '–';

// Times are in UTC, so that a report reads the same everywhere.

export function dateTime(at: string): string {
  return `${at.slice(0, 10)} ${clock(at)} UTC`;
}

export function clock(at: string): string {
  return at.slice(11, 19);
}

export function between(from: string, to: string): number {
  return Math.max(0, Date.parse(to) - Date.parse(from));
}

export function figure(value: number | null): string {
  return value?.toLocaleString('en-US') ?? NONE;
}

export function position(entry: LogPosition | null): string {
  return entry ? `term ${entry.term}, index ${figure(entry.index)}` : NONE;
}

export function nameOf({ host, name, id }: MemberView): string {
  return host ?? (name || id);
}

/** etcd lists members by ID, which would shuffle them at every join. */
export function byName(members: MemberView[]): MemberView[] {
  return [...members].sort((a, b) => nameOf(a).localeCompare(nameOf(b), 'en', { numeric: true }));
}
