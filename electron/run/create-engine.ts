import { hostname, userInfo } from 'node:os';
import { RequorumError } from '../../shared/errors';
import { JOURNAL_VERSION, type JournalEvent, type PassKind } from '../../shared/journal/events';
import { foldJournal, type RunState } from '../../shared/journal/fold';
import { summarize, type RunSummary } from '../../shared/journal/summary';
import type { Assessment, Choices, ConnectOptions, Inventory, Plan, RunCommand } from '../../shared/model';
import { withoutSecrets } from '../inventory/extra-vars';
import { loadInventory, type LoadedInventory } from '../inventory/load';
import { createFleet } from '../ssh/fleet';
import { KeptSecrets } from '../ssh/prompts';
import type { Fleet } from '../ssh/types';
import { checkKubeconfig } from '../survey/chosen-kubeconfig';
import { diagnose } from '../survey/diagnose';
import { withSnapshots } from '../survey/snapshots';
import type { Engine, Operator, Pace } from './engine';
import { Journal, listRunIds, newRunId, readJournal } from './journal';
import { HostLock } from './lock';
import { Pass } from './pass';
import { makePlan } from './plan-id';
import { refuseIfSuperseded, refuseUnlessResumable, whyNotRun } from './refusals';
import { Runner, type Ending } from './runner';
import { undoSteps, whyNotUndo } from './undo';

export function createEngine(operator: Operator): Engine {
  return new SshEngine(operator);
}

interface Connection {
  options: ConnectOptions;
  loaded: LoadedInventory;
  fleet: Fleet;
}

/** What the operator has typed for one cluster, so that connecting to it again asks for none of it. */
interface Secrets {
  cluster: string | undefined;
  ssh: KeptSecrets;
  vault: string[];
}

const clusterOf = ({ inventory, host }: ConnectOptions): string | undefined => inventory ?? host;
const whoAmI = (): string => `${userInfo().username}@${hostname()}`;

function need<T>(value: T | undefined, first: string): T {
  if (value === undefined) throw new RequorumError('input', `${first} first.`);
  return value;
}

class SshEngine implements Engine {
  private connection?: Connection;
  private secrets?: Secrets;
  private assessment?: Assessment;
  private planned?: { run: string; assessment: Assessment; choices: Choices; plan: Plan };
  private plansAsked = 0;
  private active?: { journal?: Journal; runner?: Runner };

  constructor(private readonly operator: Operator) {}

  async connect(options: ConnectOptions): Promise<Inventory> {
    this.refuseIfActive();
    return (await this.open(options)).loaded.inventory;
  }

  private async open(options: ConnectOptions, cluster = clusterOf(options)): Promise<Connection> {
    const earlier = cluster && cluster === this.secrets?.cluster ? this.secrets : undefined;
    const { ssh, vault } = (this.secrets = earlier ?? { cluster, ssh: new KeptSecrets(), vault: [] });
    const loaded = await loadInventory(options, this.operator.ask, vault);
    await this.close();
    this.assessment = this.planned = undefined;
    const known = { kept: ssh, otherSecrets: () => loaded.secrets() };
    const fleet = createFleet((host) => loaded.targetOf(host), options, this.operator.ask, known);
    return (this.connection = { options, loaded, fleet });
  }

  async diagnose(): Promise<Assessment> {
    const { loaded, fleet } = need(this.connection, 'Connect');
    fleet.askAgain();
    loaded.askAgain();
    return (this.assessment = await diagnose(fleet, loaded, { onHost: (facts) => this.operator.onHost(facts) }));
  }

  async plan(choices: Choices): Promise<Plan> {
    const asked = ++this.plansAsked;
    const { fleet } = need(this.connection, 'Connect');
    const assessment = await withSnapshots(need(this.assessment, 'Diagnose'), choices, fleet);
    await checkKubeconfig(assessment, choices, fleet);
    const run = newRunId();
    const plan = makePlan(assessment, choices, run);
    // Reading a snapshot takes a while, and the choices may have changed since.
    if (asked === this.plansAsked) this.planned = { run, assessment, choices, plan };
    return plan;
  }

  recover(planId: string, pace: Pace): Promise<RunState> {
    return this.exclusively(async () => {
      const connection = need(this.connection, 'Connect');
      const planned = need(this.planned, 'Make a plan');
      this.planned = undefined;
      const first = { version: JOURNAL_VERSION, operator: whoAmI(), connect: withoutSecrets(connection.options) };
      const journal = Journal.create({ type: 'run-created', ...first, ...planned }, (e) => this.operator.onEvent(e));
      const lock = new HostLock(connection.fleet, journal.state, whoAmI());
      return this.runPass(this.passOf(journal, lock), 'recover', async (pass) => {
        const problem = whyNotRun(planned.plan, planId);
        if (problem) return { outcome: 'refused', problem };
        if (planned.plan.steps.length === 0) return { outcome: 'healthy', problem: null };
        return this.runSteps(pass, pace);
      });
    });
  }

  resume(run: string, pace: Pace, connect?: ConnectOptions): Promise<RunState> {
    return this.reopen(run, 'resume', connect, (pass) => this.runSteps(pass, pace));
  }

  undo(run: string, connect?: ConnectOptions): Promise<RunState> {
    return this.reopen(run, 'undo', connect, undoSteps);
  }

  private reopen(
    run: string,
    kind: 'resume' | 'undo',
    connect: ConnectOptions | undefined,
    work: PassWork,
  ): Promise<RunState> {
    return this.exclusively(async () => {
      const state = foldJournal(await readJournal(run));
      if (kind === 'resume') refuseUnlessResumable(state);
      const cluster = clusterOf({ ...state.connect, ...connect });
      const { fleet } = await this.open({ ...rememberedOptions(state), ...connect }, cluster);
      // The journal is opened only under the lock, so that it never has two writers.
      const lock = new HostLock(fleet, state, whoAmI());
      let journal: Journal | undefined;
      try {
        await lock.acquire();
        refuseIfSuperseded(state, kind, lock.knownRuns);
        journal = Journal.reopen(run, (event) => this.operator.onEvent(event));
        const pass = this.passOf(journal, lock);
        const blocker = kind === 'undo' && (await whyNotUndo(pass));
        if (blocker) throw new RequorumError('refused', `Run ${run} cannot be undone. ${blocker}`);
        journal = undefined;
        return await this.runPass(pass, kind, work);
      } catch (error) {
        await Promise.all([lock.release(), journal?.close()]);
        throw error;
      }
    });
  }

  private passOf(journal: Journal, lock: HostLock): Pass {
    return new Pass(journal, lock, need(this.connection, 'Connect').fleet);
  }

  private async runPass(pass: Pass, kind: PassKind, work: PassWork): Promise<RunState> {
    const { journal, lock } = pass;
    this.active = { journal };
    try {
      journal.append({ type: 'pass-started', kind });
      journal.append({ type: 'pass-ended', ...(await work(pass)) });
      return journal.state;
    } finally {
      this.active = {};
      await Promise.all([lock.release(), journal.close()]);
    }
  }

  private runSteps(pass: Pass, pace: Pace): Promise<Ending> {
    const runner = new Runner(pass, pace);
    this.active = { ...this.active, runner };
    return runner.run();
  }

  private refuseIfActive(): void {
    if (this.active) throw new RequorumError('refused', 'A run is under way.', 'Let it end, or stop it.');
  }

  private async exclusively(work: () => Promise<RunState>): Promise<RunState> {
    this.refuseIfActive();
    this.active = {};
    try {
      return await work();
    } finally {
      this.active = undefined;
    }
  }

  command(command: RunCommand): void {
    if (command.kind === 'note') need(this.active?.journal, 'Start a run').append({ type: 'note', text: command.text });
    else need(this.active?.runner, 'Let the run start').command(command);
  }

  async listRuns(): Promise<RunSummary[]> {
    const runs: RunSummary[] = [];
    // One journal that cannot be read must not hide the others.
    for (const run of await listRunIds()) {
      await readJournal(run)
        .then((events) => runs.push(summarize(foldJournal(events))))
        .catch(() => {});
    }
    return runs.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  readRun(run: string): Promise<JournalEvent[]> {
    return readJournal(run);
  }

  async close(): Promise<void> {
    await this.connection?.fleet.close();
    this.connection = undefined;
  }
}

type PassWork = (pass: Pass) => Promise<Ending>;

/** Hosts that were discovered are remembered too, since the first one may be gone by now. */
function rememberedOptions({ connect, assessment: { inventory } }: RunState): ConnectOptions {
  if (inventory.path) return connect;
  const hostEdits = inventory.hosts.map(({ name, address, port, user }) => ({ name, address, port, user }));
  return { ...connect, host: undefined, hostEdits };
}
