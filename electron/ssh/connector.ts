import { setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import pLimit from 'p-limit';
import { RequorumError } from '../../shared/errors';
import { memo } from '../../shared/memo';
import { Authentication } from './authentication';
import { logIn } from './client';
import { HungUp, type Connection } from './connection';
import { ignore } from './deferred';
import { bastionFailure, loginBroken } from './failures';
import { HostKeyChecker, UnknownKey } from './host-keys';
import { IdentityLoader, type Keys } from './identities';
import type { Prompts } from './prompts';
import { HostKeyRefused, logInWithSystemSsh } from './system-ssh';
import { openTransport } from './transport';
import { UnreachableError, type Route } from './types';

const HANDSHAKES_AT_ONCE = 128;
/** Below the ten of sshd's default MaxStartups. */
const PROXY_COMMANDS_AT_ONCE = 8;
const PROXY_TURN_MS = 3000;
/** Pauses before trying again after a hang-up, as from an sshd that is over its MaxStartups. */
const RETRY_PAUSES_MS = [100, 500];

/** Turns routes into connections. All hosts behind a bastion share one connection to it. */
export class Connector {
  private readonly handshakes = pLimit(HANDSHAKES_AT_ONCE);
  private readonly proxyCommands = pLimit(PROXY_COMMANDS_AT_ONCE);
  private readonly tokenLogins = pLimit(1);
  private readonly bastions = new Map<string, Promise<Connection>>();
  private readonly closing = new AbortController();
  private readonly identities: IdentityLoader;
  private readonly hostKeys: HostKeyChecker;

  constructor(
    private readonly prompts: Prompts,
    acceptNewHostKeys: boolean,
  ) {
    this.identities = new IdentityLoader(prompts);
    this.hostKeys = new HostKeyChecker(prompts, this.handshakes, acceptNewHostKeys);
    setMaxListeners(0, this.closing.signal);
  }

  async connect(route: Route): Promise<Connection> {
    const keys = await this.identities.keysFor(route);
    const authentication = new Authentication(route, keys, this.identities.proven, this.prompts);
    const pauses = [...RETRY_PAUSES_MS];
    for (;;) {
      const bastion = await this.bastionOf(route);
      const { rejections } = authentication;
      try {
        return await this.handshakes(() => this.attempt(route, bastion, keys, authentication));
      } catch (error) {
        this.closing.signal.throwIfAborted();
        // No connection is held open while the operator compares fingerprints: sshd would not wait.
        if (error instanceof UnknownKey) await this.hostKeys.confirm(route, error.key);
        else if (!(error instanceof HungUp)) throw error;
        else if (authentication.rejections > rejections) continue;
        else if (/authentication failures/i.test(error.message)) throw authentication.denied();
        else if (pauses.length > 0) await pause(pauses.shift());
        else throw loginBroken(route, error.message);
      }
    }
  }

  /** Ends every connection, and every attempt. */
  close(): void {
    this.closing.abort(new RequorumError('failed', 'The connections to the hosts have been closed.'));
  }

  private async attempt(
    route: Route,
    bastion: Connection | null,
    keys: Keys,
    authentication: Authentication,
  ): Promise<Connection> {
    const { prompts, hostKeys } = this;
    const closing = this.closing.signal;
    const dial = (): Promise<Duplex> => this.dial(route, bastion);
    const known = hostKeys.known(route);
    const hasCa = known.some(({ marker }) => marker === '@cert-authority');
    try {
      if (!keys.needsSystemSsh && !hasCa) return await logIn(route, await dial(), hostKeys, authentication, closing);
    } catch (error) {
      // A hardened host may offer only algorithms that ssh2 lacks.
      if (!(error instanceof HungUp && /no matching/i.test(error.message))) throw error;
    }
    try {
      return await logInWithSystemSsh({
        route,
        dial,
        known,
        prompts,
        limit: keys.usesToken ? this.tokenLogins : null,
        closing,
      });
    } catch (error) {
      // Only a check of the key itself tells whether it is new, changed or revoked.
      if (error instanceof HostKeyRefused) return logIn(route, await dial(), hostKeys, null, closing);
      throw error;
    }
  }

  /** A proxy command may log in to a bastion of its own, so few start together. One to a dead host soon gives way. */
  private dial(route: Route, bastion: Connection | null): Promise<Duplex> {
    const open = (): Promise<Duplex> => openTransport(route, bastion, this.closing.signal);
    if (!route.proxyCommand) return open();
    return new Promise((resolve) => {
      void this.proxyCommands(() => {
        const opening = open();
        resolve(opening);
        return Promise.race([opening.catch(ignore), pause(PROXY_TURN_MS, undefined, { ref: false })]);
      });
    });
  }

  private async bastionOf(route: Route): Promise<Connection | null> {
    const { jump } = route;
    if (!jump) return null;
    const key = JSON.stringify(jump);
    try {
      return await memo(this.bastions, key, () => {
        const connecting = this.connect(jump);
        const forget = (): void => void this.bastions.delete(key);
        connecting.then(({ closed }) => closed).then(forget, forget);
        return connecting;
      });
    } catch (error) {
      throw error instanceof UnreachableError ? bastionFailure(route, error) : error;
    }
  }
}
