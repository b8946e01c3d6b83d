/** The one contract between the wizard and the privileged side, whether Electron IPC or a WebSocket carries it. */
import * as z from 'zod';
import type { Problem } from './errors';
import type { JournalEvent, Move } from './journal/events';
import type { RunSummary } from './journal/summary';
import {
  choicesSchema,
  connectOptionsSchema,
  runCommandSchema,
  type Assessment,
  type Choices,
  type ConnectOptions,
  type HostFacts,
  type Inventory,
  type Plan,
  type Question,
} from './model';

/** Stands for the recorded sample wherever a run is read or exported. */
export const SAMPLE_RUN = 'sample';

const runId = z.string().regex(/^\w[\w.-]*$/);
const pace = z.object({ stepByStep: z.boolean() });
const without = z.object({
  gone: z.array(z.string()),
  confirmOff: z.boolean().optional(),
  acceptDataLoss: z.boolean().optional(),
});
const exportRequest = z.discriminatedUnion('document', [
  z.object({ document: z.literal('report'), run: runId, format: z.enum(['html', 'pdf', 'md', 'json']) }),
  z.object({ document: z.literal('diagnosis'), format: z.enum(['html', 'pdf', 'md', 'json']) }),
  z.object({ document: z.literal('runbook'), format: z.literal('md') }),
]);
export type ExportRequest = z.infer<typeof exportRequest>;

/** Every call, with the arguments that it accepts. Anything else is refused before it reaches the engine. */
export const callSchemas = {
  connect: z.tuple([connectOptionsSchema]),
  diagnose: z.tuple([]),
  plan: z.tuple([choicesSchema]),
  recover: z.tuple([z.string(), pace]),
  resume: z.tuple([runId, pace]),
  undo: z.tuple([runId, without.nullish()]),
  reconnect: z.tuple([runId]),
  command: z.tuple([runCommandSchema]),
  answer: z.tuple([z.number(), z.string().nullable()]),
  disconnect: z.tuple([]),
  listRuns: z.tuple([]),
  readRun: z.tuple([runId]),
  recentClusters: z.tuple([]),
  forgetCluster: z.tuple([z.string()]),
  pickPath: z.tuple([z.object({ title: z.string(), folder: z.boolean() })]),
  listFolder: z.tuple([z.string()]),
  exportDocument: z.tuple([exportRequest]),
  drills: z.tuple([]),
  startDrill: z.tuple([z.string()]),
  stopDrill: z.tuple([]),
};

/** What each call resolves to. A call that fails rejects with a `RequorumError`. */
interface Results {
  /** Reads the inventory and starts a new session on it. */
  connect: void;
  /** Hosts stream in as `hosts` notices meanwhile, and the result goes into the session. */
  diagnose: void;
  plan: Plan;
  /** Like `resume` and `undo`, it resolves when the pass ends. Events stream in meanwhile; a failure pauses. */
  recover: RunSummary;
  resume: RunSummary;
  undo: RunSummary;
  /** Starts a new session on a run's cluster, for a new plan. Its journal may be damaged. */
  reconnect: void;
  command: void;
  /** Answers `session.question`, by its id. Null declines. */
  answer: void;
  /** Closes every connection and empties the session. Refused during a run. */
  disconnect: void;
  /** Newest first. One that was interrupted has no outcome. */
  listRuns: RunSummary[];
  readRun: JournalEvent[];
  /** Newest first. */
  recentClusters: RecentCluster[];
  forgetCluster: void;
  /** The native file dialog, on the desktop only. Null if cancelled. */
  pickPath: string | null;
  /** For choosing a file from a browser, which may run on another machine. An empty path is the working folder. */
  listFolder: Folder;
  /** Null if the save dialog was cancelled. */
  exportDocument: Exported | null;
  drills: DrillCatalog;
  /** Builds and breaks a practice cluster, and gives the options to `connect` with. It goes when the app does. */
  startDrill: ConnectOptions;
  stopDrill: void;
}

export type CallName = keyof typeof callSchemas;
export type Api = { [Name in CallName]: (...args: z.infer<(typeof callSchemas)[Name]>) => Promise<Results[Name]> };

export interface RecentCluster {
  id: string;
  name: string;
  usedAt: string;
  connect: ConnectOptions;
}

export interface Folder {
  path: string;
  parent: string | null;
  entries: { name: string; path: string; isFolder: boolean }[];
}

export type Exported =
  | { kind: 'saved'; path: string }
  | { kind: 'download'; fileName: string; text: string }
  /** A page for the browser to print, which is how it makes a PDF. */
  | { kind: 'print'; url: string };

export interface DrillCatalog {
  /** Why this machine cannot run drills. */
  unavailable: Problem | null;
  scenarios: { name: string; summary: string }[];
}

export type Activity = 'connecting' | 'diagnosing' | 'running' | 'drill';

/** Kept on the privileged side, so that a reloaded page carries on where it was. */
export interface Session {
  activity: Activity | null;
  /** Why the last activity failed. */
  problem: Problem | null;
  /** The ways on from that, where a resume or an undo could not start. */
  moves: Move[] | null;
  /** The run that was last asked to resume or undo, which those moves are about. */
  movesFor: string | null;
  question: (Question & { id: number }) | null;
  /** As last tried, without secrets. Connecting again with them keeps the secrets that were left out. */
  connect: ConnectOptions | null;
  inventory: Inventory | null;
  /** A run spends it, with the choices and the plan: what was true before must be found out again. */
  assessment: Assessment | null;
  choices: Choices | null;
  plan: Plan | null;
  /** The run whose events were last sent. */
  run: string | null;
  /** The practice cluster that this session started, and what building it is busy with. */
  drill: { progress: string | null } | null;
}

export const emptySession: Session = {
  activity: null,
  problem: null,
  moves: null,
  movesFor: null,
  question: null,
  connect: null,
  inventory: null,
  assessment: null,
  choices: null,
  plan: null,
  run: null,
  drill: null,
};

export type MenuAction =
  'new-recovery' | 'open-inventory' | 'past-runs' | 'export' | 'refresh' | 'find' | 'start-drill' | 'sample-run';

/** Notices arrive in order, and always before the reply to the call that caused them. */
export type Notice =
  /** The first notice on every connection. It replaces all that the page knew. */
  | { kind: 'snapshot'; session: Session; hosts: HostFacts[]; events: JournalEvent[] }
  /** A new `inventory` or `assessment` makes earlier hosts void, and a null `run` earlier events. */
  | { kind: 'session'; patch: Partial<Session> }
  /** Each replaces the earlier facts of the same name. */
  | { kind: 'hosts'; hosts: HostFacts[] }
  /** `run-created` starts the fold afresh: a resumed or undone run replays from there. */
  | { kind: 'events'; events: JournalEvent[] }
  | { kind: 'menu'; action: MenuAction };

export interface Listener {
  notify(notices: Notice[]): void;
}

/** What the sandboxed preload gives the page, as `window.requorum`. */
export interface DesktopBridge {
  post(message: string): void;
  /** Opens the connection. */
  listen(receive: (message: string) => void): void;
  pathOf(file: File): string;
}
