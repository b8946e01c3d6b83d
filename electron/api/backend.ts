import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { emptySession, SAMPLE_RUN, type Activity, type Api, type Exported } from '../../shared/api';
import { RequorumError, toProblem } from '../../shared/errors';
import type { JournalEvent } from '../../shared/journal/events';
import { foldJournal, type RunState } from '../../shared/journal/fold';
import { Impasse } from '../../shared/journal/moves';
import { summarize, type RunSummary } from '../../shared/journal/summary';
import type { ConnectOptions } from '../../shared/model';
import { withAbsolutePaths } from '../home';
import { withoutSecrets } from '../inventory/extra-vars';
import { cleanEdit } from '../inventory/hosts';
import type { Engine, Operator } from '../run/engine';
import { renderDocument, type Document } from './documents';
import { listFolder } from './folders';
import type { Launch } from './launch';
import { QuestionQueue } from './question-queue';
import {
  forgetCluster,
  isSameCluster,
  recentClusters,
  rememberCluster,
  withLaterEdits,
  withRemembered,
} from './recent-clusters';
import { connectionOf } from './run-connection';
import { SessionDrill, type Drills } from './session-drill';
import { SessionFeed } from './session-feed';

/** How the operator picks a file and gets an export, which the desktop and a browser do differently. */
export interface FileDialogs {
  pickPath: Api['pickPath'];
  deliver(document: Document): Promise<Exported | null>;
}

/** The rest of the product, as the wizard uses it. */
export interface Services {
  createEngine(operator: Operator): Engine;
  readSample(): Promise<JournalEvent[]>;
  drills: Drills;
}

/** One operator's session. It outlives any page: a run goes on while nobody watches. */
export class Backend {
  readonly feed = new SessionFeed();
  private readonly questions = new QuestionQueue(this.feed);
  private readonly drill: SessionDrill;
  private engine: Engine;
  /** With its secrets, unlike `feed.session.connect`. */
  private options: ConnectOptions = {};
  private readonly queue = pLimit(1);
  private isRunningPass = false;
  private isClosing = false;

  readonly api: Api = {
    connect: (options) => this.connect(options),
    diagnose: () =>
      this.inTurn('diagnosing', async () => {
        const assessment = await this.engine.diagnose();
        // From one node, the survey finds the others.
        if (!isDeepStrictEqual(assessment.inventory, this.feed.session.inventory)) {
          this.feed.update({ inventory: assessment.inventory });
        }
        this.feed.update({ assessment });
      }),
    plan: (choices) =>
      this.inTurn(null, async () => {
        const plan = await this.engine.plan(choices);
        this.feed.update({ choices, plan });
        return plan;
      }),
    recover: (planId, pace) => this.runPass(() => this.engine.recover(planId, { ...pace, pauseOnFailure: true })),
    resume: (run, pace) =>
      this.runPass(async () => this.engine.resume(run, { ...pace, pauseOnFailure: true }, await this.turnTo(run))),
    undo: (run, without) =>
      this.runPass(async () => this.engine.undo(run, await this.turnTo(run), without ?? undefined)),
    reconnect: async (run) => this.connect(await connectionOf(this.engine, run, this.options)),
    command: async (command) => this.engine.command(command),
    answer: async (id, answer) => this.questions.answer(id, answer),
    disconnect: () => this.disconnect(),
    listRuns: () => this.engine.listRuns(),
    readRun: (run) => (run === SAMPLE_RUN ? this.services.readSample() : this.engine.readRun(run)),
    recentClusters: async () => recentClusters(),
    forgetCluster: async (id) => forgetCluster(id),
    pickPath: (request) => this.dialogs.pickPath(request),
    listFolder,
    exportDocument: async (request) =>
      this.dialogs.deliver(await renderDocument(request, this.feed.session, this.api.readRun)),
    drills: () => this.services.drills.catalog(),
    startDrill: async (scenario) => {
      await this.disconnect();
      return this.inTurn('drill', () => this.drill.start(scenario, () => this.isClosing));
    },
    stopDrill: async () => {
      if (this.drill.isFor(this.options)) await this.disconnect();
      await this.inTurn('drill', () => this.drill.stop());
    },
  };

  constructor(
    private readonly services: Services,
    private readonly dialogs: FileDialogs,
  ) {
    this.engine = this.newEngine();
    this.drill = new SessionDrill(services.drills, this.feed);
  }

  get isRunning(): boolean {
    return this.isRunningPass;
  }

  /** Starts on the cluster that the command line named, while the page still loads. Failures show in the session. */
  open(launch: Launch | null): void {
    if (!launch) return;
    if (launch.drill) this.drill.adopt(launch.connect);
    this.connect(launch.connect)
      .then(this.api.diagnose)
      .catch(() => undefined);
  }

  /** Lets the steps that are running end, then closes every connection and takes the drill down. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.questions.declineAll();
    if (this.isRunningPass) this.stopRun();
    // Looking at hosts changes nothing, so it need not be waited for.
    if (this.feed.session.activity !== 'diagnosing') await this.queue(() => undefined);
    for (const result of await Promise.allSettled([this.engine.close(), this.drill.stop()])) {
      if (result.status === 'rejected') console.error(toProblem(result.reason).message);
    }
  }

  private stopRun(): void {
    try {
      this.engine.command({ kind: 'stop' });
    } catch {
      // Its steps have not begun yet, and it is told again when they do. Or it is an undo, which runs to its end.
    }
  }

  private newEngine(): Engine {
    // A closed engine's last answers must not show among the next cluster's hosts.
    const isCurrent = () => engine === this.engine && !this.isClosing;
    const engine: Engine = this.services.createEngine({
      ask: async (question) => (isCurrent() ? this.questions.ask(question) : null),
      onHost: (facts) => isCurrent() && this.feed.addHost(facts),
      onEvent: (event) => {
        this.feed.addEvent(event);
        const canStop = event.type === 'step-started' || event.type === 'paused';
        if (this.isClosing && canStop) setImmediate(() => this.stopRun());
      },
    });
    return engine;
  }

  private async connect(given: ConnectOptions): Promise<void> {
    this.refuseDuringRun();
    // A typo must not cost the session.
    for (const edit of given.hostEdits ?? []) cleanEdit(edit);
    this.questions.declineAll();
    return this.inTurn('connecting', async () => {
      const options = this.completed(withAbsolutePaths(given));
      const connect = withoutSecrets(options);
      this.options = options;
      this.feed.update({ connect, inventory: null, assessment: null, choices: null, plan: null, run: null });
      const inventory = await this.engine.connect(options);
      this.feed.update({ inventory: structuredClone(inventory) });
      if (!this.drill.isFor(connect)) rememberCluster(inventory.name, connect);
    });
  }

  /** Options that list `hostEdits` for the open cluster are an edit of the session's. Any others open a cluster. */
  private completed(given: ConnectOptions): ConnectOptions {
    const shown = this.feed.session.connect;
    const isEdit = shown && given.hostEdits && isSameCluster(given, shown);
    return withRemembered(this.withKeptSecrets(given), isEdit ? shown : {});
  }

  /** The page never saw the secrets among the extra variables, so it cannot send them back with an edited host. */
  private withKeptSecrets(given: ConnectOptions): ConnectOptions {
    const identity = (options: ConnectOptions | null) => [options?.inventory, options?.host, options?.extraVars ?? []];
    const isSame = isDeepStrictEqual(identity(given), identity(this.feed.session.connect));
    return isSame ? { ...given, extraVars: this.options.extraVars } : given;
  }

  /**
   * The engine connects to a past run's cluster by itself, so the session must show that one. If it does so already,
   * its options are returned: they may have been corrected since the run, and they hold the secrets.
   */
  private async turnTo(run: string): Promise<ConnectOptions | undefined> {
    this.feed.update({ movesFor: run });
    const { connect, assessment } = foldJournal((await this.engine.readRun(run)).slice(0, 1));
    if (connect.inventory && connect.inventory === this.options.inventory) return this.options;
    this.options = withLaterEdits(connect);
    this.feed.update({
      ...emptySession,
      activity: 'running',
      movesFor: run,
      drill: this.feed.session.drill,
      connect: this.options,
      inventory: assessment.inventory,
    });
    return undefined;
  }

  private async disconnect(): Promise<void> {
    this.refuseDuringRun();
    const old = this.engine;
    this.engine = this.newEngine();
    this.questions.declineAll();
    await this.inTurn(null, async () => {
      this.options = {};
      this.feed.update({ ...emptySession, drill: this.feed.session.drill });
      await old.close();
    });
  }

  private async runPass(work: () => Promise<RunState>): Promise<RunSummary> {
    this.refuseDuringRun();
    const pass = this.inTurn('running', async () => {
      try {
        return summarize(await work());
      } finally {
        this.isRunningPass = false;
      }
    });
    this.isRunningPass = true;
    return pass;
  }

  private refuseDuringRun(): void {
    if (this.isRunningPass) throw new RequorumError('refused', 'A run is under way.', 'Let it end, or stop it, first.');
  }

  /** The engine does one thing at a time, in the order asked. Nothing queues behind a run: it would be stale by then. */
  private async inTurn<Result>(activity: Activity | null, work: () => Promise<Result>): Promise<Result> {
    this.refuseDuringRun();
    return this.queue(async () => {
      if (this.isClosing) throw new RequorumError('refused', 'Requorum is closing.');
      if (!activity) return work();
      this.feed.update({ activity, problem: null, moves: null });
      try {
        return await work();
      } catch (error) {
        this.feed.update({ problem: toProblem(error), moves: error instanceof Impasse ? error.moves : null });
        throw error;
      } finally {
        this.feed.update({ activity: null });
      }
    });
  }
}
