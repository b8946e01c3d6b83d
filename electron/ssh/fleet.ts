import { Readable } from 'node:stream';
import { RequorumError } from '../../shared/errors';
import type { Ask, ConnectOptions } from '../../shared/model';
import type { Connection } from './connection';
import { Connector } from './connector';
import { ignore } from './deferred';
import { ShellPool } from './pool';
import { loginPassword, Prompts, sudoPassword, type KeptSecrets, type SecretAttempt, type SecretNeed } from './prompts';
import { redact as redactText } from './redact';
import { Router } from './route';
import { SECRET } from './secrets';
import { UnreachableError, type ExecOptions, type ExecResult, type Fleet, type SshTarget } from './types';

/** Past this many hosts, the one that has been idle longest is disconnected, to spare file descriptors. */
const MOST_IDLE_HOSTS = 256;

interface HostPool {
  pool: Promise<ShellPool>;
  /** Set once connected. */
  open: ShellPool | null;
  running: number;
}

interface KnownSecrets {
  /** From an earlier fleet for the same cluster. */
  kept?: KeptSecrets;
  /** Further secrets to redact, such as vault passwords. */
  otherSecrets?: () => string[];
}

/** `resolveTarget` is called only when a host is first needed, since it may have to ask for a vault password. */
export function createFleet(
  resolveTarget: (host: string) => Promise<SshTarget>,
  options: ConnectOptions,
  ask: Ask,
  { kept, otherSecrets }: KnownSecrets = {},
): Fleet {
  const prompts = new Prompts(ask, kept);
  const router = new Router(options, prompts);
  const connector = new Connector(prompts, options.acceptNewHostKeys ?? false);
  const pools = new Map<string, HostPool>();
  /** Longest idle first. */
  const idle = new Set<HostPool>();

  const secrets = (): string[] => [...(otherSecrets?.() ?? []), ...prompts.secrets()];

  /** Longest first, since one secret may hold another. */
  function redact(text: string): string {
    const withoutKnown = secrets()
      .sort((a, b) => b.length - a.length)
      .reduce((clean, secret) => (secret ? clean.replaceAll(secret, SECRET) : clean), text);
    return redactText(withoutKnown);
  }

  /** Failures quote hosts and proxy commands, and end up in facts, journals and reports. */
  function redacted(error: unknown): unknown {
    if (error instanceof UnreachableError) {
      const { cause, message, advice } = error.failure;
      return new UnreachableError(error.host, { cause, message: redact(message), advice: redact(advice) });
    }
    if (error instanceof RequorumError) error.message = redact(error.message);
    return error;
  }

  async function openPool(host: string): Promise<ShellPool> {
    const target = await resolveTarget(host);
    const route = await router.route(target);
    const { user } = route;
    const sudoNeed = (): SecretNeed => {
      // As in Ansible, the login password stands in for a sudo password that was not given.
      const fallback = options.askSudoPassword ? null : prompts.known(loginPassword(user, route.name, null));
      return sudoPassword(user, host, target.sudoPassword ?? fallback);
    };
    if (options.askSudoPassword) await prompts.askAhead(sudoNeed());
    const connect = (): Promise<Connection> => connector.connect(route);
    const sudo = (): SecretAttempt => prompts.attempt(sudoNeed());
    const login = { host, user, becomeMethod: target.becomeMethod, connect, sudoPassword: sudo };
    return new ShellPool(login, await connect());
  }

  function poolFor(host: string): HostPool {
    const existing = pools.get(host);
    if (existing && !existing.open?.failure) return existing;
    const hostPool: HostPool = { pool: openPool(host), open: null, running: 0 };
    hostPool.pool.then(
      (pool) => (hostPool.open = pool),
      () => pools.delete(host),
    );
    pools.set(host, hostPool);
    return hostPool;
  }

  function markIdle(hostPool: HostPool): void {
    if (hostPool.open) idle.add(hostPool);
    const [oldest] = idle;
    if (!oldest || idle.size <= MOST_IDLE_HOSTS) return;
    idle.delete(oldest);
    oldest.open?.close();
  }

  async function exec(host: string, script: string, execOptions: ExecOptions): Promise<ExecResult> {
    // A source that fails while the script waits its turn is reported when that turn comes.
    const source = execOptions.stdin instanceof Readable ? execOptions.stdin.on('error', ignore) : null;
    const hostPool = poolFor(host);
    hostPool.running++;
    idle.delete(hostPool);
    try {
      return await (await hostPool.pool).exec(script, execOptions);
    } catch (error) {
      throw redacted(error);
    } finally {
      source?.destroy();
      if (--hostPool.running === 0) markIdle(hostPool);
    }
  }

  return {
    shell: (host) => ({ exec: (script, execOptions = {}) => exec(host, script, execOptions), redact }),
    redact,
    askAgain: () => prompts.askAgain(),
    close: async () => {
      prompts.close();
      connector.close();
    },
  };
}
