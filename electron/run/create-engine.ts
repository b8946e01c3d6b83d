import { existsSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { RequorumError } from '../../shared/errors';
import { JOURNAL_VERSION, type Gone, type JournalEvent } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import type { RunSummary } from '../../shared/journal/summary';
import type { Assessment, Choices, ConnectOptions, Inventory, Plan, RunCommand } from '../../shared/model';
import { withoutSecrets } from '../inventory/extra-vars';
import { loadInventory, type LoadedInventory } from '../inventory/load';
import { createFleet } from '../ssh/fleet';
import { KeptSecrets } from '../ssh/prompts';
import type { Fleet } from '../ssh/types';
import { checkKubeconfig } from '../survey/chosen-kubeconfig';
import { diagnose } from '../survey/diagnose';
import { withSnapshots } from '../survey/snapshots';
import { impasseOf, runPass } from './ending';
import type { Engine, Operator, Pace } from './engine';
import { answers, checkGoneNames, whyPeersObject, whyTermsUnmet } from './gone';
import { listRuns, loadRun } from './history';
import { hostsToResume, rememberedHosts, rememberedOptions, requiredHosts } from './hosts';
import { Journal, newRunId } from './journal';
import { HostLock } from './lock';
import { Pass, type Ending } from './pass';
import { makePlan } from './plan-id';
import { refuseIfSuperseded, refuseUnlessResumable, whyNotRun } from './refusals';
import { Runner } from './runner';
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
      const lock = new HostLock(connection.fleet, journal.state, whoAmI(), requiredHosts(journal.state));
      const pass = new Pass(journal, lock, connection.fleet);
      const problem = whyNotRun(planned.plan, planId);
      const isEmpty = planned.plan.steps.length === 0;
      const work = problem || isEmpty ? ({ outcome: problem ? 'refused' : 'healthy', problem } as const) : null;
      this.active = { journal };
      return runPass(pass, { kind: 'recover' }, work ?? (() => this.runSteps(pass, pace)));
    });
  }

  resume(run: string, pace: Pace, connect?: ConnectOptions): Promise<RunState> {
    return this.exclusively(async () => {
      const pass = await this.reopen(run, 'resume', connect, async (state, fleet) => {
        refuseUnlessResumable(state);
        return this.lockedPass(state, fleet, hostsToResume(state), state.outcome === 'recovered');
      });
      return runPass(pass, { kind: 'resume' }, () => this.runSteps(pass, pace));
    });
  }

  undo(run: string, connect?: ConnectOptions, without: Gone = { gone: [] }): Promise<RunState> {
    const { gone } = without;
    const refuseIf = (reason: string | null | undefined): void => {
      if (reason) throw new RequorumError('refused', `Run ${run} cannot be undone. ${reason}`);
    };
    return this.exclusively(async () => {
      const pass = await this.reopen(run, 'undo', connect, async (state, fleet) => {
        checkGoneNames(state, gone);
        const reached = gone.map(async (host) =>
          (await answers(fleet, host)) ? `${host} is not gone: SSH reaches it.` : null,
        );
        refuseIf((await Promise.all([...reached, whyPeersObject(fleet, state, gone)])).find(Boolean));
        refuseIf(whyTermsUnmet(state, without));
        const hosts = requiredHosts(state).filter((host) => !gone.includes(host));
        const locked = await this.lockedPass(state, fleet, hosts, false, gone);
        try {
          refuseIf(await whyNotUndo(locked.state, (step) => locked.scopeOf(step)));
          return locked;
        } catch (error) {
          await locked.close();
          throw error;
        }
      });
      return runPass(pass, { kind: 'undo', ...(gone.length > 0 && { without }) }, () => undoSteps(pass));
    });
  }

  /** If `prepare` throws, nothing was changed, and the error gets the ways on. */
  private async reopen(
    run: string,
    kind: 'resume' | 'undo',
    connect: ConnectOptions | undefined,
    prepare: (state: RunState, fleet: Fleet) => Promise<Pass>,
  ): Promise<Pass> {
    const { state } = await loadRun(run);
    const fleet = await this.reconnect(state, connect);
    const pass = await prepare(state, fleet).catch(async (error: unknown) => {
      throw await impasseOf(error, kind, fleet, state);
    });
    this.active = { journal: pass.journal };
    return pass;
  }

  /** The inventory may have been corrected or deleted since. A host that it no longer lists is reached as it was. */
  private async reconnect(state: RunState, connect?: ConnectOptions): Promise<Fleet> {
    const cluster = clusterOf({ ...state.connect, ...connect });
    const options = { ...rememberedOptions(state), ...connect };
    const withHosts = (listed: string[]): ConnectOptions => {
      const missing = rememberedHosts(state).filter(({ name }) => !listed.includes(name));
      return { ...options, hostEdits: [...(options.hostEdits ?? []), ...missing] };
    };
    if (!connect?.inventory && options.inventory && !existsSync(options.inventory)) {
      const edited = (options.hostEdits ?? []).map(({ name }) => name);
      return (await this.open({ ...withHosts(edited), inventory: undefined }, cluster)).fleet;
    }
    const { loaded, fleet } = await this.open(options, cluster);
    const listed = loaded.inventory.hosts.map(({ name }) => name);
    const used = [...requiredHosts(state), ...state.plan.steps.flatMap(({ host }) => host ?? [])];
    return used.every((host) => listed.includes(host)) ? fleet : (await this.open(withHosts(listed), cluster)).fleet;
  }

  /** The journal is opened only under the lock, so that it never has two writers. */
  private async lockedPass(
    state: RunState,
    fleet: Fleet,
    hosts: string[],
    mayFollowLaterRuns: boolean,
    gone?: string[],
  ): Promise<Pass> {
    const lock = new HostLock(fleet, state, whoAmI(), hosts);
    try {
      await lock.acquire();
      if (!mayFollowLaterRuns) refuseIfSuperseded(state, lock.knownRuns);
      const journal = Journal.reopen(state.run, (event) => this.operator.onEvent(event));
      return new Pass(journal, lock, fleet, gone);
    } catch (error) {
      await lock.release();
      throw error;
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

  listRuns(): Promise<RunSummary[]> {
    return listRuns();
  }

  async readRun(run: string): Promise<JournalEvent[]> {
    return (await loadRun(run)).events;
  }

  async close(): Promise<void> {
    await this.connection?.fleet.close();
    this.connection = undefined;
  }
}
