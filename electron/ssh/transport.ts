import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { connect, isIP } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import type { Connection } from './connection';
import { Deadline } from './deadline';
import { deferred, ignore } from './deferred';
import { lastLines, networkFailure, noAnswer, unreachable } from './failures';
import type { Route } from './types';

/** A running kernel answers TCP at once, however loaded its host is. This leaves room for one lost packet. */
const TCP_LIMIT_MS = 3000;
/** Name servers and proxy commands give no such sign of life. */
const HELPER_LIMIT_MS = 20_000;

/** A child process as one stream. Destroying the stream ends the process. */
export function processStream(child: ChildProcessWithoutNullStreams): Duplex {
  const stream = Duplex.from({ readable: child.stdout.pipe(new PassThrough()), writable: child.stdin });
  return stream.on('error', ignore).on('close', () => {
    child.kill();
    // Its own children may hold these pipes, which would keep this program from ending.
    child.stdout.destroy();
    child.stderr.destroy();
  });
}

/** Opens the byte stream to a host's SSH port: directly, through a bastion or through a command. */
export async function openTransport(route: Route, bastion: Connection | null, closing: AbortSignal): Promise<Duplex> {
  closing.throwIfAborted();
  const opened = deferred<Duplex>();
  const giveUp = new AbortController();
  let limitMs = route.connectTimeoutMs ?? (route.proxyCommand ? HELPER_LIMIT_MS : TCP_LIMIT_MS);
  const deadline = new Deadline(limitMs, () => opened.reject(noAnswer(route, limitMs)));
  const cancel = (): void => opened.reject(closing.reason);
  closing.addEventListener('abort', cancel);
  const own = (stream: Duplex): void => giveUp.signal.addEventListener('abort', () => stream.destroy());

  if (bastion) {
    bastion
      .forward(route.hostname, route.port, giveUp.signal)
      .then(opened.resolve, (error: Error) => opened.reject(networkFailure(route, error.message)));
  } else if (route.proxyCommand) {
    // Ctrl-C and a hang-up reach the terminal's whole process group, and must not cut the steps that are running.
    const shielded = process.platform === 'win32' ? '' : "trap '' INT HUP; ";
    const child = spawn(shielded + route.proxyCommand, { shell: true, windowsHide: true });
    const stream = processStream(child);
    own(stream);
    let said = '';
    child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-2000)));
    child.stdout.once('data', () => opened.resolve(stream));
    child.on('error', (error) => (said = error.message));
    child.on('close', (status) => {
      const message = `The proxy command for ${route.name} failed: ${lastLines(said) || `status ${status}`}.`;
      // The command is not quoted: it may hold a password.
      const advice = `Try it in a terminal. It comes from ${route.proxyOrigin}.`;
      opened.reject(unreachable(route.name, 'bastion', message, advice));
    });
  } else {
    const { hostname: host, port } = route;
    const socket = connect({ host, port, noDelay: true, autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 1000 });
    own(socket);
    if (!isIP(host)) {
      const tcpLimitMs = limitMs;
      deadline.restart((limitMs = Math.max(limitMs, HELPER_LIMIT_MS)));
      socket.once('lookup', () => deadline.restart((limitMs = tcpLimitMs)));
    }
    socket.once('connect', () => opened.resolve(socket));
    socket.on('error', (error: NodeJS.ErrnoException) =>
      opened.reject(networkFailure(route, error.code ?? error.message)),
    );
  }

  try {
    return await opened.promise;
  } catch (error) {
    giveUp.abort();
    throw error;
  } finally {
    deadline.stop();
    closing.removeEventListener('abort', cancel);
  }
}
