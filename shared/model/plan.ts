import type { Action, Guard } from './actions';
import type { Place } from './choices';
import type { ClusterKey, LogPosition } from './etcd';

export interface FileDiff {
  path: string;
  /** Changed lines, each starting with "-" or "+". */
  lines: string[];
}

export interface FollowUp {
  host: string | null;
  text: string;
  command: string | null;
  /** Urgent follow-ups lead the report. */
  urgent: boolean;
}

export interface Step {
  /** Stable and path-like: "etcd/join/n4/promote". */
  id: string;
  host: string | null;
  title: string;
  why: string;
  /** Steps that must end first. Steps that do not wait for each other run side by side. */
  after: string[];
  guards: Guard[];
  action: Action;
  /** False for a step that only checks, proves, or writes to the run's own folder. */
  changes: boolean;
  /** Its failure does not stop the run, and the operator may skip it. */
  optional: boolean;
  /** Why it will be skipped, where that is known in advance. */
  skip: string | null;
  /** What is left to do if it is skipped. */
  followUp: FollowUp | null;
  /** The way back, in words. */
  undo: string;
  commands: string[];
  diffs: FileDiff[];
}

/** A copy of the data that a rebuild or restore could start from. */
export interface DataSource {
  kind: 'survivor' | 'backup';
  place: Place;
  lastEntry: LogPosition | null;
  revision: number | null;
  keyCount: number | null;
  modifiedAt: string | null;
  chosen: boolean;
}

/** A question that the plan depends on. It stays listed once answered, so that the answer can be changed. */
export type Decision = {
  question: string;
  /** The recommended answer, and why. */
  advice: string;
  /** How to answer on the command line. */
  flag: string;
  answered: boolean;
  /** The plan can run without an answer, and then leaves this matter as it is. */
  optional?: boolean;
} & (
  | { kind: 'gone'; host: string; replacements: string[]; recommended: string | null }
  | { kind: 'confirm-off'; hosts: string[] }
  | { kind: 'keep'; candidates: { host: string; detail: string }[]; recommended: string | null }
  | { kind: 'snapshot'; backups: DataSource[] }
  | { kind: 'accept-data-loss' }
  | { kind: 'endpoint'; recommended: string }
  | { kind: 'cert-sans'; recommended: string[] }
);

export interface PlannedMember {
  name: string;
  host: string | null;
  fate: 'kept' | 'restarted' | 'source' | 'rejoined' | 'added';
}

export interface Plan {
  /** Covers the cluster IDs, the membership, the data source and the steps. */
  id: string;
  /** The most destructive thing that it does. */
  strategy: 'none' | 'repair' | 'rebuild' | 'restore';
  /** The act, short enough for a button: "Rebuild from n2". */
  title: string;
  /** Empty while a decision is open or the plan is refused. */
  steps: Step[];
  decisions: Decision[];
  /** Why this cannot be done safely, each with the next action. */
  refusals: string[];
  /** What can be lost, and what will be left undone. */
  risks: string[];
  /** Data that is known to exist will be dropped, so approval needs the cluster's name typed. */
  losesData: boolean;
  /** It leaves a known problem in place, so at best its outcome is partial. */
  incomplete?: boolean;
  /** Survivors, freshest first, then backups. */
  sources: DataSource[];
  after: { cluster: ClusterKey; members: PlannedMember[] }[];
  /** The folder on each host where data and files are set aside. */
  asideFolder: string;
  followUps: FollowUp[];
}

const SIDE_EFFECTS: Partial<Record<Action['kind'], string>> = {
  snapshot: 'Writes a copy',
  rescue: 'Writes a copy',
  'force-copy': 'Writes a copy',
  'fetch-snapshot': 'Writes a copy',
  'stage-restore': 'Writes a copy',
  'prove-write': 'Writes a test key',
  'prove-cluster': 'Writes a test key',
  'prove-kubernetes': 'Writes a test object',
  'export-inventory': 'Writes a copy',
  'close-record': 'Writes a note',
  'catch-up': 'May restart the learner',
};

/** For a step that leaves the cluster's own files and data as they are: what it does all the same. */
export function sideEffectOf({ action }: Step): string {
  return SIDE_EFFECTS[action.kind] ?? 'Only checks';
}

export function choicesNeeded(plan: Plan): Decision[] {
  return plan.decisions.filter((decision) => !decision.answered && !decision.optional);
}

export function canRun(plan: Plan): boolean {
  return plan.refusals.length === 0 && choicesNeeded(plan).length === 0;
}
