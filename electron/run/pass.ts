import { RequorumError, type Problem } from '../../shared/errors';
import type { Outcome } from '../../shared/journal/events';
import { isUndoing, stepsLeft, type RunState } from '../../shared/journal/fold';
import type { Instance, PeerProbe, Step } from '../../shared/model';
import { probePeers } from '../etcd/peers';
import { sh, succeeds, type Script } from '../host';
import type { ExecOptions, Fleet, Shell } from '../ssh/types';
import { workOf } from '../steps';
import { FileKeeper } from '../steps/file-keeper';
import type { Scope } from '../steps/work';
import { goneShell } from './gone';
import type { Journal } from './journal';
import type { HostLock } from './lock';
import { recheck } from './recheck';
import { refuseIfSuperseded } from './refusals';
import { Patience } from './waits';
import { Watcher } from './watcher';

export interface Ending {
  outcome: Outcome;
  problem: Problem | null;
  /** The problem is a refusal that a resume would meet again. */
  wouldRepeat?: boolean;
}

/** A script that is nearly done is not given up. */
const SCRIPT_PATIENCE_MS = 5000;
const PROBE_FRESH_MS = 5000;
const OUTPUT_LIMIT = 64 * 1024;

/** What the steps of one pass share: the hosts, the journal and the latest probes. */
export class Pass {
  readonly watcher: Watcher;
  private readonly probes = new Map<string, { at: number; result: Promise<PeerProbe> }>();

  constructor(
    readonly journal: Journal,
    readonly lock: HostLock,
    readonly fleet: Fleet,
    /** The hosts that an undo goes without. */
    readonly gone: readonly string[] = [],
  ) {
    this.watcher = new Watcher(fleet, journal, gone);
  }

  get state(): RunState {
    return this.journal.state;
  }

  /** No step prints a secret on purpose. This catches a host that echoes one back. */
  redact(text: string): string {
    return this.fleet.redact(text);
  }

  scopeOf(step: Step): Scope {
    const { journal, state } = this;
    // An undo takes the cluster apart on purpose.
    const patience = new Patience(() => (isUndoing(state) ? null : this.watcher.whyHopeless(step)));
    let shown = '';
    const progress = (what: string, fraction: number | null): void => {
      const key = `${what} ${fraction?.toFixed(2)}`;
      if (key !== shown) journal.append({ type: 'waiting', step: step.id, what, progress: fraction });
      shown = key;
    };
    return {
      step,
      plan: state.plan,
      connect: state.connect,
      operator: this.lock.operator,
      gone: this.gone,
      assessment: state.assessment,
      shell: (host) => this.shell(host),
      run: (host, script, options) => patience.during(() => this.run(step, host, script, options), SCRIPT_PATIENCE_MS),
      ran: (host, script) => this.log(step, host, 'command', script.text),
      info: (text) => this.log(step, step.host, 'info', text),
      waitFor: (what, ...rest) => patience.wait(() => progress(what, null), what, ...rest),
      progress,
      backup: (host, path, what) => journal.append({ type: 'backup', step: step.id, host, path, what }),
      followUp: (host, text, { command = null, urgent = false } = {}) =>
        journal.append({ type: 'follow-up', step: step.id, followUp: { host, text, command, urgent } }),
      serviceRestored: () => journal.append({ type: 'service-restored' }),
      sawRevision: ({ host, cluster }, of, revision) =>
        journal.append({ type: 'revision', host, cluster, of, revision }),
      probe: (witness, url) => this.probe(witness, url),
      recheck: () => this.lockAndRecheck(),
    };
  }

  async close(): Promise<void> {
    this.watcher.stop();
    await Promise.all([this.lock.release(), this.journal.close()]);
  }

  private shell(host: string): Shell {
    return this.gone.includes(host) ? goneShell(host) : this.lock.shell(host);
  }

  /** An attempt that was cut off may have kept files without living to say so. */
  async findBackups(step: Step): Promise<void> {
    if (!step.host || this.state.backups.some((backup) => backup.step === step.id)) return;
    const scope = this.scopeOf(step);
    const { kept } = new FileKeeper(scope, step.host);
    const exists = await succeeds(this.shell(step.host), sh`[ -d ${kept} ]`).catch(() => false);
    if (exists) scope.backup(step.host, kept, 'Files as they were');
  }

  private async lockAndRecheck(): Promise<void> {
    this.probeAhead();
    await this.lock.acquire();
    refuseIfSuperseded(this.state, this.lock.knownRuns);
    const toDo = stepsLeft(this.state).map(({ step }) => workOf(this.scopeOf(step)));
    const preflights = Promise.all(toDo.map(async (work) => work.preflight?.()));
    preflights.catch(() => {});
    await recheck(this.fleet, this.state, (witness, url) => this.probe(witness, url));
    await preflights;
  }

  /** Silence takes 1.5 s to tell, so the probes that guards will ask for begin with the pass. */
  private probeAhead(): void {
    for (const { step, status } of this.state.steps.values()) {
      for (const guard of status === 'not-started' ? step.guards : []) {
        if (guard.kind !== 'peers-silent') continue;
        for (const witness of guard.witnesses)
          for (const url of guard.peerUrls) this.probe(witness, url).catch(() => {});
      }
    }
  }

  private log(step: Step, host: string | null, kind: 'command' | 'output' | 'info', text: string): void {
    const clean = this.redact(text).trimEnd();
    const cut = clean.length > OUTPUT_LIMIT ? `[the start is left out]\n${clean.slice(-OUTPUT_LIMIT)}` : clean;
    if (cut) this.journal.append({ type: 'log', step: step.id, host, kind, text: cut });
  }

  private async run(step: Step, host: string, script: Script, options?: ExecOptions): Promise<string> {
    this.log(step, host, 'command', script.text);
    const { code, stdout, stderr } = await this.shell(host).exec(`set -e\n${script.text}`, options);
    this.log(step, host, 'output', [stdout.toString().trimEnd(), stderr].filter(Boolean).join('\n'));
    if (code === 0) return stdout.toString();
    const lastWords = stderr.trim().split('\n').slice(-3).join(' ');
    throw new RequorumError('failed', `On ${host}: ${lastWords || `a command ended with status ${code}.`}`);
  }

  private probe(witness: Instance, url: string): Promise<PeerProbe> {
    const key = `${witness.host} ${url}`;
    const known = this.probes.get(key);
    if (known && Date.now() - known.at < PROBE_FRESH_MS) return known.result;
    const result = probePeers(this.fleet.shell(witness.host), witness, [url]).then(([probe]) => probe as PeerProbe);
    this.probes.set(key, { at: Date.now(), result });
    return result;
  }
}
