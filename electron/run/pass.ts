import { setTimeout as sleep } from 'node:timers/promises';
import { RequorumError, toProblem } from '../../shared/errors';
import { stepsLeft, type RunState } from '../../shared/journal/fold';
import type { Instance, PeerProbe, Step } from '../../shared/model';
import { formatDuration } from '../../shared/words';
import { probePeers } from '../etcd/peers';
import type { Script } from '../host';
import { UnreachableError, type ExecOptions, type Fleet } from '../ssh/types';
import { workOf } from '../steps';
import type { Scope, Wait } from '../steps/work';
import type { Journal } from './journal';
import type { HostLock } from './lock';
import { recheck } from './recheck';
import { refuseIfSuperseded } from './refusals';

const WAIT_MS = 90_000;
const PROBE_FRESH_MS = 5000;
const OUTPUT_LIMIT = 64 * 1024;

/** What the steps of one pass share: the hosts, the journal and the latest probes. */
export class Pass {
  private readonly probes = new Map<string, { at: number; result: Promise<PeerProbe> }>();

  constructor(
    readonly journal: Journal,
    readonly lock: HostLock,
    private readonly fleet: Fleet,
  ) {}

  get state(): RunState {
    return this.journal.state;
  }

  /** No step prints a secret on purpose. This catches a host that echoes one back. */
  redact(text: string): string {
    return this.fleet.redact(text);
  }

  scopeOf(step: Step): Scope {
    const { journal, state } = this;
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
      assessment: state.assessment,
      shell: (host) => this.lock.shell(host),
      run: (host, script, options) => this.run(step, host, script, options),
      ran: (host, script) => this.log(step, host, 'command', script.text),
      info: (text) => this.log(step, step.host, 'info', text),
      waitFor: (what, ...rest) => waitFor(() => progress(what, null), what, ...rest),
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

  private async lockAndRecheck(): Promise<void> {
    this.probeAhead();
    await this.lock.acquire();
    refuseIfSuperseded(this.state, 'resume', this.lock.knownRuns);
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
    const { code, stdout, stderr } = await this.lock.shell(host).exec(`set -e\n${script.text}`, options);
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

async function waitFor<T>(onWait: () => void, ...[what, attempt, timeoutMs = WAIT_MS]: Wait<T>): Promise<T> {
  const began = Date.now();
  const announce = setTimeout(onWait, 200);
  let lastError = '';
  try {
    do {
      try {
        const result = await attempt();
        if (result) return result;
      } catch (error) {
        if (error instanceof UnreachableError || toProblem(error).kind === 'refused') throw error;
        lastError = ` The last answer was: ${toProblem(error).message}`;
      }
      // Quick at first, when most waits end, and gentle on a host that takes long.
      await sleep(Math.min(1000, 20 + (Date.now() - began) / 20));
    } while (Date.now() - began < timeoutMs);
  } finally {
    clearTimeout(announce);
  }
  const message = `Waited ${formatDuration(timeoutMs)} for ${what}.${lastError}`;
  throw new RequorumError('failed', message, "Read this step's log, mend the cause, then retry or resume.");
}
