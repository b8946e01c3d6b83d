import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { RequorumError } from '../../shared/errors';
import { run, sh, type Script } from '../ssh/script';
import type { Fleet, Shell } from '../ssh/types';
import { ASIDE_ROOT } from '../steps/aside';
import { linesOf } from '../survey/sections';
import { RUN_ID } from './journal';

/** Under /run, so that it leaves nothing on a disk and works on a full one. */
const FOLDER = '/run/requorum';
const LOCK = `${FOLDER}/lock`;
/** Every script of a run holds a shared lock on this file while it runs. */
const BUSY = `${FOLDER}/busy`;
const HEARTBEAT_MS = 4000;
const DEAD_AFTER_SECONDS = 20;
const LOCK_LOST = 97;

const holderSchema = z.object({ run: z.string(), operator: z.string(), machine: z.string(), pid: z.number() });
type Holder = z.infer<typeof holderSchema>;

function hasEnded({ machine, pid }: Holder): boolean {
  if (machine !== hostname()) return false;
  try {
    return process.kill(pid, 0) && pid === process.pid;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Keeps two operators apart. The holder renews it; one that stops doing so can be taken over, and is then shut out. */
export class HostLock {
  /** Runs that have left files on these hosts. */
  readonly knownRuns = new Set<string>();
  private readonly token: string;
  private readonly held = new Set<string>();
  private heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly fleet: Fleet,
    private readonly hosts: readonly string[],
    { run, operator }: Pick<Holder, 'run' | 'operator'>,
  ) {
    this.token = JSON.stringify({ run, operator, machine: hostname(), pid: process.pid, sitting: randomUUID() });
  }

  /** May be called again, to get back a lock that a reboot took. */
  async acquire(): Promise<void> {
    this.heartbeat ??= setInterval(() => void this.onEach(sh`touch ${LOCK}`.text), HEARTBEAT_MS).unref();
    const results = await Promise.allSettled(this.hosts.map((host) => this.take(host, this.token)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async take(host: string, overrule: string): Promise<void> {
    const script = sh`
      (umask 077; mkdir -p ${FOLDER}); exec 8>${FOLDER}/taking; flock 8
      if [ -s ${LOCK} ] && [ $(($(date +%s) - $(stat -c %Y ${LOCK}))) -lt ${DEAD_AFTER_SECONDS} ]; then
        holder=$(cat ${LOCK}); [ "$holder" = ${overrule} ] || { printf '%s\\n' "$holder"; exit; }
      fi
      printf '%s\\n' ${this.token} >${LOCK}; exec 8>&-
      until flock -w 3 ${BUSY} true; do touch ${LOCK}; done
      echo taken; ls ${ASIDE_ROOT} 2>/dev/null || true`;
    // Waiting for BUSY lets a dead run's last script finish.
    const [answer = '', ...runs] = linesOf(await run(this.fleet.shell(host), script, { timeoutMs: 20 * 60_000 }));
    if (answer === 'taken') {
      this.held.add(host);
      for (const id of runs) if (RUN_ID.test(id)) this.knownRuns.add(id);
      return;
    }
    const holder = holderSchema.parse(JSON.parse(answer));
    if (hasEnded(holder)) return this.take(host, answer);
    throw new RequorumError(
      'refused',
      `${host} is locked by ${holder.operator}, for run ${holder.run}.`,
      `Talk to them. If their run is dead, its lock lapses within ${DEAD_AFTER_SECONDS} s.`,
    );
  }

  /** A shell whose scripts run only while this sitting still holds the host. */
  shell(host: string): Shell {
    const shell = this.fleet.shell(host);
    if (!this.hosts.includes(host)) return shell;
    const fence = sh`${this.isOurs()} || exit ${LOCK_LOST}`;
    const busy = sh`${fence}; exec 9>${BUSY}; flock -s 9; ${fence}`;
    return {
      async exec(script, options) {
        // A stream whose other end has died would wait for ever, and keep the next run out. It can change nothing more.
        const isStream = options?.stdin instanceof Readable || options?.onStdout !== undefined;
        const result = await shell.exec(`${(isStream ? fence : busy).text}\n${script}`, options);
        if (result.code !== LOCK_LOST) return result;
        const message = `This run no longer holds ${host}: the host rebooted, or another run took over.`;
        throw new RequorumError('refused', message, 'Retry or resume, which looks at the hosts again.');
      },
    };
  }

  async release(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.onEach(sh`rm ${LOCK}`.text);
    this.held.clear();
  }

  private isOurs(): Script {
    return sh`[ -e ${LOCK} ] && IFS= read -r holder <${LOCK} && [ "$holder" = ${this.token} ]`;
  }

  /** A host that is out of reach needs no care: its lock lapses. */
  private async onEach(command: string): Promise<void> {
    const script = `${this.isOurs().text} && ${command}`;
    await Promise.allSettled([...this.held].map((host) => this.fleet.shell(host).exec(script, { timeoutMs: 5000 })));
  }
}
