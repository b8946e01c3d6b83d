import type { Problem } from '../errors';
import type { Assessment, Choices, ClusterKey, ConnectOptions, EtcdCluster, FollowUp, Plan } from '../model';

export const JOURNAL_VERSION = 2;

export type Outcome = 'healthy' | 'recovered' | 'partial' | 'refused' | 'failed';
export type StepResult = 'done' | 'unchanged' | 'skipped' | 'failed';

/** The runner goes over the plan once for the run itself, and again for each resume or undo. */
export type PassKind = 'recover' | 'resume' | 'undo';

/** Hosts that an undo goes ahead without, and what the operator has accepted for that. */
export interface Gone {
  gone: string[];
  confirmOff?: boolean;
  acceptDataLoss?: boolean;
}

/** A way on from where a run stands. At a pause, `resume` means trying again. Only an undo has `gone`. */
export interface Move extends Partial<Gone> {
  kind: 'resume' | 'plan' | 'undo';
  text: string;
  command: string;
}

export type EventBody =
  | {
      type: 'run-created';
      /** The format that the file was begun in. A line that was added in a later one has a `version` of its own. */
      version: number;
      run: string;
      operator: string;
      connect: ConnectOptions;
      assessment: Assessment;
      choices: Choices;
      plan: Plan;
    }
  | { type: 'pass-started'; kind: PassKind; without?: Gone }
  | { type: 'step-started'; step: string }
  /** Synced to disk before the step touches a host. */
  | { type: 'step-changing'; step: string }
  | { type: 'log'; step: string; host: string | null; kind: 'command' | 'output' | 'info'; text: string }
  /** `progress` runs from 0 to 1, where it is known. */
  | { type: 'waiting'; step: string; what: string; progress: number | null }
  | { type: 'step-ended'; step: string; result: StepResult; reason: string | null; advice: string | null }
  | { type: 'backup'; step: string; host: string; path: string; what: string }
  | { type: 'follow-up'; step: string; followUp: FollowUp }
  /** A cluster that was down has accepted its first write. */
  | { type: 'service-restored' }
  /** Of a member's data once it has stopped, or of the copy that replaces it. Null if it could not be read. */
  | { type: 'revision'; host: string; cluster: ClusterKey; of: 'stopped' | 'kept'; revision: number | null }
  /** Without `watched`, it is of release 0.1.0, which inferred it from the steps. */
  | { type: 'observed'; clusters: EtcdCluster[]; watched?: boolean }
  /** The runner waits for the operator: before `step` when going step by step, or because it failed. */
  | { type: 'paused'; step: string; why: 'next' | 'failed'; moves?: Move[] }
  | { type: 'continued' }
  | { type: 'note'; text: string }
  /** The outcome is the pass's own: an undo or a clean-up that did its work is `recovered`. The fold gives the run's. */
  | { type: 'pass-ended'; outcome: Outcome; problem: Problem | null; moves?: Move[] };

export type JournalEvent = EventBody & { at: string };

/** An event as it was stored, before it is known to be one. */
export type Line = Record<string, unknown>;

export interface Reading {
  redact: (text: string) => string;
  /** A later release has taken the run over, or is about to. */
  isContinued: boolean;
}

/** Changes the lines of one version, in place, into those of the next. It must not throw on damaged ones. */
export type Migration = (lines: Line[], reading: Reading) => void;
