import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { sameMachine } from '../../shared/diagnosis/machines';
import { RequorumError } from '../../shared/errors';
import type { RunState } from '../../shared/journal/fold';
import type { ReachFailure } from '../../shared/model';
import { factsOf } from '../../shared/queries/etcd';
import { ASIDE_ROOT, linesOf, run, sh, type Script } from '../host';
import { UnreachableError, type Fleet, type Shell } from '../ssh/types';
import { BOOT, readSystem } from '../survey/system';
import { whyWrongMachine } from './identity';
import { RUN_ID } from './journal';
import { hasEnded, thisProcess } from './processes';
import { requiredHosts } from './recheck';

/** Under /run, so that it leaves nothing on a disk and works on a full one. */
const FOLDER = '/run/requorum';
const LOCK = `${FOLDER}/lock`;
/** Every script of a run holds a shared lock on this file while it runs. */
const BUSY = `${FOLDER}/busy`;
const HEARTBEAT_MS = 4000;
const DEAD_AFTER_SECONDS = 20;
const LOCK_LOST = 97;

const holderSchema = z.object({
  run: z.string(),
  operator: z.string(),
  machine: z.string(),
  pid: z.number(),
  /** The holder's pass, and its name for the host. Other releases read this file too, so the key stays. */
  sitting: z.string().default(''),
});

/**
 * Keeps two operators apart, and ties each name to the machine that the plan means by it. The holder renews the lock;
 * one that stops doing so can be taken over, and is then shut out.
 */
export class HostLock {
  /** Runs that have left files on the required hosts. */
  readonly knownRuns = new Set<string>();
  private readonly pass = randomUUID();
  private readonly process = thisProcess();
  private readonly required: readonly string[];
  private readonly held = new Set<string>();
  /** The other hosts are locked when they are first used, so that one which is out of reach holds nothing up. */
  private readonly takings = new Map<string, Promise<void>>();
  /** There may be thousands of those, so their locks are renewed only while a script runs there. */
  private readonly running: string[] = [];
  private heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly fleet: Fleet,
    private readonly state: RunState,
    readonly operator: string,
  ) {
    this.required = requiredHosts(state);
  }

  /** May be called again, to get back a lock that a reboot took. */
  async acquire(): Promise<void> {
    const renew = (): void => void this.onEach([...this.required, ...this.running], sh`touch ${LOCK}`);
    this.heartbeat ??= setInterval(renew, HEARTBEAT_MS).unref();
    this.takings.clear();
    const results = await Promise.allSettled(this.required.map((host) => this.take(host)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private takeOnce(host: string): Promise<void> {
    const taking = this.takings.get(host) ?? this.take(host);
    this.takings.set(host, taking);
    taking.catch(() => this.takings.delete(host));
    return taking;
  }

  /** Nothing is written unless the machine is in the very `boot` in which it was recognised. */
  private async take(host: string, boot?: string, overrule = this.tokenOf(host)): Promise<void> {
    const expected = boot ?? factsOf(this.state.assessment, host)?.system?.boot ?? (await this.recognise(host));
    const script = sh`
      [ "$(${BOOT})" = ${expected} ] || { echo stranger; exit; }
      (umask 077; mkdir -p ${FOLDER}); exec 8>${FOLDER}/taking; flock 8
      if [ -s ${LOCK} ] && [ $(($(date +%s) - $(stat -c %Y ${LOCK}))) -lt ${DEAD_AFTER_SECONDS} ]; then
        holder=$(cat ${LOCK}); [ "$holder" = ${overrule} ] || { printf '%s\\n' "$holder"; exit; }
      fi
      printf '%s\\n' ${this.tokenOf(host)} >${LOCK}; exec 8>&-
      until flock -w 3 ${BUSY} true; do touch ${LOCK}; done
      echo taken; ls ${ASIDE_ROOT} 2>/dev/null || true`;
    // Waiting for BUSY lets a dead run's last script finish.
    const [answer = '', ...runs] = linesOf(await run(this.fleet.shell(host), script, { timeoutMs: 20 * 60_000 }));
    if (answer === 'stranger') {
      if (boot === undefined) return this.take(host, await this.recognise(host));
      throw new RequorumError('refused', `${host} leads now to one machine, now to another.`, 'Check its address.');
    }
    if (answer === 'taken') {
      this.held.add(host);
      if (this.required.includes(host)) for (const id of runs) if (RUN_ID.test(id)) this.knownRuns.add(id);
      return;
    }
    const holder = holderSchema.parse(JSON.parse(answer));
    if (holder.sitting.startsWith(this.pass)) {
      throw this.wrongMachine(host, sameMachine(host, holder.sitting.slice(this.pass.length + 1)));
    }
    if (hasEnded(holder)) return this.take(host, expected, answer);
    throw new RequorumError(
      'refused',
      `${host} is locked by ${holder.operator}, for run ${holder.run}.`,
      `Talk to them. If their run is dead, its lock lapses within ${DEAD_AFTER_SECONDS} s.`,
    );
  }

  /** Resolves to the present boot of the machine, if the plan's steps may run there under this name. */
  private async recognise(host: string): Promise<string> {
    const now = await readSystem(this.fleet.shell(host));
    // If it were one of the hosts that stay locked, its lock would say so.
    const elsewhere = this.required.includes(host) ? [] : this.required;
    const failure = whyWrongMachine(this.state.assessment.hosts, host, now, elsewhere);
    if (failure) throw this.wrongMachine(host, failure);
    return now.boot ?? '';
  }

  /** The host that was meant has not been reached. That stops the run only if it depends on that host. */
  private wrongMachine(host: string, failure: ReachFailure): RequorumError {
    return this.required.includes(host)
      ? new RequorumError('refused', failure.message, failure.advice)
      : new UnreachableError(host, failure);
  }

  /** A shell whose scripts run only while this pass holds the host, under this very name. */
  shell(host: string): Shell {
    const shell = this.fleet.shell(host);
    if (this.isOnlyRead(host)) return shell;
    const fence = sh`${this.isOurs(host)} || exit ${LOCK_LOST}`;
    const busy = sh`${fence}; exec 9>${BUSY}; flock -s 9; ${fence}`;
    return {
      ...shell,
      exec: async (script, options) => {
        // A stream whose other end has died would wait for ever, and keep the next run out. It can change nothing more.
        const isStream = options?.stdin instanceof Readable || options?.onStdout !== undefined;
        // A source that fails meanwhile is reported when the script starts.
        if (options?.stdin instanceof Readable) options.stdin.on('error', () => {});
        if (!this.required.includes(host)) await this.takeOnce(host);
        this.running.push(host);
        const result = await shell
          .exec(`${(isStream ? fence : busy).text}\n${script}`, options)
          .finally(() => this.running.splice(this.running.indexOf(host), 1));
        if (result.code !== LOCK_LOST) return result;
        const message = `This run no longer holds ${host}: the host rebooted, another machine answers, or another run took over.`;
        throw new RequorumError('refused', message, 'Retry or resume, which looks at the hosts again.');
      },
    };
  }

  /** A host that merely has a file that the operator chose may be anyone's. */
  private isOnlyRead(host: string): boolean {
    const { choices, plan } = this.state;
    const hasFile = choices.snapshot?.host === host || choices.kubeconfig?.host === host;
    return hasFile && !this.required.includes(host) && plan.steps.every((step) => step.host !== host);
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.onEach([...this.held], sh`rm ${LOCK}`);
    this.held.clear();
  }

  private tokenOf(host: string): string {
    const { state, operator, process, pass } = this;
    return JSON.stringify({ run: state.run, operator, ...process, sitting: `${pass} ${host}` });
  }

  private isOurs(host: string): Script {
    return sh`[ -e ${LOCK} ] && IFS= read -r holder <${LOCK} && [ "$holder" = ${this.tokenOf(host)} ]`;
  }

  /** A host that is out of reach needs no care: its lock lapses. */
  private async onEach(hosts: readonly string[], command: Script): Promise<void> {
    const on = (host: string): Promise<unknown> =>
      this.fleet.shell(host).exec(sh`${this.isOurs(host)} && ${command}`.text, { timeoutMs: 5000 });
    await Promise.allSettled([...new Set(hosts)].filter((host) => this.held.has(host)).map(on));
  }
}
