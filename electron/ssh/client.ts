import type { Duplex } from 'node:stream';
import { Client, type ServerHostKeyAlgorithm } from 'ssh2';
import type { Authentication } from './authentication';
import { HungUp, KEEPALIVE, LOGIN_LIMIT_MS, SessionRefused, type Connection } from './connection';
import { Deadline } from './deadline';
import { deferred, ignore } from './deferred';
import { connectionLost, loginStalled } from './failures';
import type { HostKeyChecker } from './host-keys';
import { keyType } from './known-hosts';
import type { Route } from './types';

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** A host has several keys: ask first for one that is on record. */
function hostKeyAlgorithms(route: Route, hostKeys: HostKeyChecker): ServerHostKeyAlgorithm[] {
  const types = hostKeys.known(route).flatMap(({ marker, key }) => (marker === '' ? keyType(key) : []));
  const rank = (algorithm: string): number => (types.includes(algorithm.replace(/^rsa-.*/, 'ssh-rsa')) ? 0 : 1);
  return [...HOST_KEY_ALGORITHMS].sort((a, b) => rank(a) - rank(b));
}

/** Any byte is a sign of life: during a large transfer, a keepalive's answer waits behind the data. */
function watchSilence(transport: Duplex, dead: () => void): NodeJS.Timeout {
  let misses = 0;
  transport.on('data', () => (misses = 0));
  return setInterval(() => ++misses > KEEPALIVE.misses && dead(), KEEPALIVE.intervalMs);
}

function connectionOf(route: Route, client: Client, close: () => void, closed: Promise<void>): Connection {
  const lost = (): Error => connectionLost(route.name);
  return {
    close,
    closed,
    open: (command, terminal) =>
      new Promise((resolve, reject) => {
        void closed.then(() => reject(lost()));
        try {
          client.exec(command, terminal ? { pty: { term: 'dumb' } } : {}, (error, channel) => {
            if (error) return reject(/No response/.test(error.message) ? lost() : new SessionRefused(error.message));
            resolve({ stdin: channel, stdout: channel, stderr: channel.stderr, close: () => channel.close() });
          });
        } catch {
          reject(lost());
        }
      }),
    forward: (hostname, port, giveUp) =>
      new Promise((resolve, reject) => {
        client.forwardOut('127.0.0.1', 0, hostname, port, (error, channel) => {
          if (error) reject(error);
          else if (giveUp.aborted) channel.resume().close();
          else resolve(channel.on('error', ignore));
        });
      }),
  };
}

/** Logs in with ssh2. Without `authentication`, it only checks the host key, and then rejects with HungUp. */
export async function logIn(
  route: Route,
  transport: Duplex,
  hostKeys: HostKeyChecker,
  authentication: Authentication | null,
  closing: AbortSignal,
): Promise<Connection> {
  const client = new Client();
  const ready = deferred();
  const closed = deferred();
  const close = (): void => {
    closing.removeEventListener('abort', close);
    ready.reject(new HungUp('the host hung up'));
    client.end();
    transport.destroy();
    closed.resolve();
  };
  closing.addEventListener('abort', close);
  const deadline = new Deadline(LOGIN_LIMIT_MS, () => ready.reject(loginStalled(route)));
  client.on('ready', ready.resolve).once('end', close).once('close', close);
  client.on('error', (error) => {
    // A key that could not sign is passed over.
    if (error.level === 'agent') return;
    ready.reject(new HungUp(error.message));
    close();
  });
  try {
    authentication?.begin();
    client.connect({
      sock: transport,
      username: route.user,
      readyTimeout: 0,
      keepaliveInterval: KEEPALIVE.intervalMs,
      keepaliveCountMax: Infinity,
      // ssh2 already prefers Curve25519 and AES-GCM, the fastest that it has.
      algorithms: { serverHostKey: hostKeyAlgorithms(route, hostKeys) },
      hostVerifier: (key: Buffer) => {
        try {
          hostKeys.verify(route, key.toString('base64'));
          return authentication !== null;
        } catch (error) {
          ready.reject(error);
          return false;
        }
      },
      authHandler: (methods, _partial, next) => {
        authentication?.next(methods, deadline, ready.reject).then(next).catch(ready.reject);
      },
    });
    await ready.promise;
  } catch (error) {
    authentication?.failed();
    close();
    throw error;
  } finally {
    deadline.stop();
  }
  authentication?.succeeded();
  const watch = watchSilence(transport, close);
  void closed.promise.then(() => clearInterval(watch));
  return connectionOf(route, client, close, closed.promise);
}
