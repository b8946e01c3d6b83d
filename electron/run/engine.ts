import type { Gone, JournalEvent } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import type { RunSummary } from '../../shared/journal/summary';
import type {
  Ask,
  Assessment,
  Choices,
  ConnectOptions,
  HostFacts,
  Inventory,
  Plan,
  RunCommand,
} from '../../shared/model';

/** The person at the window or the terminal. */
export interface Operator {
  ask: Ask;
  /** A host has answered, or has failed to. It is reported again as more is learned. */
  onHost(facts: HostFacts): void;
  /** A resumed or undone run replays its earlier events first. */
  onEvent(event: JournalEvent): void;
}

export interface Pace {
  stepByStep: boolean;
  /** After a failure, wait for a command instead of ending the pass. */
  pauseOnFailure: boolean;
}

/** Everything that the window and the command line can do. Made by `createEngine(operator)`. */
export interface Engine {
  connect(options: ConnectOptions): Promise<Inventory>;
  /** Reads every host again. Changes nothing. */
  diagnose(): Promise<Assessment>;
  /** Plans from the last diagnosis. */
  plan(choices: Choices): Promise<Plan>;
  /** Runs the last plan, which must have this id. Like `resume` and `undo`, it resolves when the pass ends. */
  recover(planId: string, pace: Pace): Promise<RunState>;
  /** These two connect as the run did. `connect` overrides that, and gives again the secrets that were not stored. */
  resume(run: string, pace: Pace, connect?: ConnectOptions): Promise<RunState>;
  /** `without` declares hosts gone. Where either cannot start, it rejects with an `Impasse`, which has the ways on. */
  undo(run: string, connect?: ConnectOptions, without?: Gone): Promise<RunState>;
  command(command: RunCommand): void;
  /** Newest first, with those whose journal is damaged. */
  listRuns(): Promise<RunSummary[]>;
  readRun(run: string): Promise<JournalEvent[]>;
  close(): Promise<void>;
}
