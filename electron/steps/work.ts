import type {
  Action,
  Assessment,
  ConnectOptions,
  FileDiff,
  FollowUp,
  Instance,
  PeerProbe,
  Plan,
  Step,
} from '../../shared/model';
import { Script, sh } from '../host';
import type { ExecOptions, Shell } from '../ssh/types';

/** What is waited for, in words, and one try at it. */
export type Wait<T> = [what: string, attempt: () => Promise<T | false | null | undefined>, timeoutMs?: number];

/** What a step may use. While a plan is only being shown, the data can be read and the rest throws. */
export interface Scope {
  readonly step: Step;
  readonly plan: Plan;
  readonly connect: ConnectOptions;
  /** Who runs this pass: "user@machine". */
  readonly operator: string;
  /** What the hosts showed when the plan was made. */
  readonly assessment: Assessment;
  /** Leaves no trace in the journal: for polling, and for anything that prints a secret. */
  shell(host: string): Shell;
  /** Runs a script, and records it and its output in the journal. Standard input is not recorded. */
  run(host: string, script: Script, options?: ExecOptions): Promise<string>;
  /** Records a script that runs through `shell`, because it is polled or its output is secret. */
  ran(host: string, script: Script): void;
  info(text: string): void;
  /** Tries until `attempt` gives something truthy. It may throw meanwhile: the last error explains a timeout. */
  waitFor<T>(...wait: Wait<T>): Promise<T>;
  progress(what: string, fraction: number | null): void;
  backup(host: string, path: string, what: string): void;
  followUp(host: string | null, text: string, more?: Partial<Pick<FollowUp, 'command' | 'urgent'>>): void;
  serviceRestored(): void;
  /** For the report's account of what was lost. */
  sawRevision(member: Instance, of: 'stopped' | 'kept', revision: number | null): void;
  /** Like `probePeers`, but a probe that the pass made a moment ago is not made again. */
  probe(witness: Instance, url: string): Promise<PeerProbe>;
  /** Reads the hosts again, and refuses if the plan no longer fits them. */
  recheck(): Promise<void>;
}

/** One step's work. It may be cut off at any point, and must then be safe to do again. */
export interface Work {
  /** What the plan shows: the lines that act, word for word as they are in the scripts that run. */
  commands: Script[];
  diffs?: FileDiff[];
  /** A resumed run does it again, even if it was done. */
  everyPass?: boolean;
  /** Refuses, before the run's first change, if this work could not be done on its host. */
  preflight?(): Promise<unknown>;
  /** Settles it before the guards do. Work that checks within its own script returns 'unchanged' from `apply` instead. */
  isDone?(): Promise<boolean>;
  /** Does the work, and throws unless it has taken effect. */
  apply(this: void): Promise<void | 'unchanged'>;
  /** Why it cannot be undone now. All steps are asked before any is undone. */
  undoBlocker?(): Promise<string | null>;
  /** Runs before any step is undone, to shut out what could make the undo unsafe. It may still refuse. */
  beginUndo?(): Promise<void>;
  undo?(): Promise<unknown>;
}

export type Executor<Kind extends Action['kind']> = (action: Extract<Action, { kind: Kind }>, scope: Scope) => Work;

/** For copying, forcing and the like, whose time grows with the data. */
export const LONG = { timeoutMs: 30 * 60_000 };

/** Tries until `attempt` no longer throws, whatever it gives. */
export async function retry<T>(scope: Scope, what: string, attempt: () => Promise<T>, timeoutMs?: number): Promise<T> {
  return (await scope.waitFor(what, async () => ({ result: await attempt() }), timeoutMs)).result;
}

/** If the wait fails, what `logs` prints goes into the journal. */
export function waitWithLogs<T>(scope: Scope, host: string, logs: Script, ...wait: Wait<T>): Promise<T> {
  return scope.waitFor(...wait).catch(async (error: unknown) => {
    await scope.run(host, logs).catch(() => {});
    throw error;
  });
}

interface WorkScripts extends Pick<Work, 'preflight' | 'undo'> {
  done: Script;
  apply: Script;
  options?: ExecOptions;
  onOutput?: (output: string, wasDone: boolean) => unknown;
  /** What the plan shows, if not all of `apply`. */
  commands?: Script[];
  /** What it leaves on the host, for the report. */
  keeps?: [path: string, what: string];
}

const ALREADY_DONE = 'Already done.';

/** Work that is one script: it checks, does and verifies in a single round trip. */
export function scriptWork(scope: Scope, host: string, scripts: WorkScripts): Work {
  const { done, apply, options, onOutput, commands = [apply], keeps, ...rest } = scripts;
  const script = sh`
    is_done() { ${done}; }
    if is_done; then echo ${ALREADY_DONE}; exit; fi
    ${apply}
    is_done || { echo 'The change did not take effect.' >&2; exit 1; }`;
  return {
    ...rest,
    commands,
    async apply() {
      const output = await scope.run(host, script, options);
      const wasDone = output.trim() === ALREADY_DONE;
      await onOutput?.(output, wasDone);
      if (keeps) scope.backup(host, ...keeps);
      return wasDone ? 'unchanged' : undefined;
    },
  };
}
