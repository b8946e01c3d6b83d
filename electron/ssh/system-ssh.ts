import { type ChildProcessWithoutNullStreams as Child, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Duplex, PassThrough, pipeline } from 'node:stream';
import type { LimitFunction } from 'p-limit';
import { toProblem } from '../../shared/errors';
import { stateFolder } from '../home';
import { HungUp, LOGIN_LIMIT_MS, SessionRefused, type Channel, type Connection } from './connection';
import { Deadline } from './deadline';
import { deferred, ignore } from './deferred';
import { connectionLost, lastLines, loginDenied, loginStalled, unreachable } from './failures';
import type { KnownKey } from './known-hosts';
import type { Prompts } from './prompts';
import { ASKPASS, Dialogue } from './system-dialogue';
import { CAN_SHARE, option, optionsFor } from './system-options';
import { processStream } from './transport';
import type { Route } from './types';

/** The system's ssh did not believe the host key. It does not say why in a form to rely on. */
export class HostKeyRefused extends Error {}

interface SystemLogin {
  route: Route;
  /** Opens a further stream to the host's SSH port. */
  dial(): Promise<Duplex>;
  known: KnownKey[];
  prompts: Prompts;
  /** Set where logins must take turns, as at a security key. */
  limit: LimitFunction | null;
  closing: AbortSignal;
}

/** A loopback port that leads, once, to the host. So ssh shares the bastion and the time limits of all other hosts. */
async function relay(transport: Duplex): Promise<string> {
  const server = createServer({ noDelay: true }, (socket) => {
    server.close();
    pipeline(socket, transport, socket, () => socket.destroy());
  });
  transport.once('close', () => server.close());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return String((server.address() as AddressInfo).port);
}

function failureOf(route: Route, said: string): Error {
  if (/Host key verification failed/.test(said)) return new HostKeyRefused(lastLines(said));
  if (/ENOENT/.test(said)) {
    const message = `${route.name} can be reached only with the ssh command, which was not found.`;
    return unreachable(route.name, 'login-denied', message, 'Install OpenSSH, and put it on your PATH.');
  }
  if (!/Permission denied|authentication failures/.test(said)) return new HungUp(lastLines(said));
  return loginDenied(route, `ssh said: ${lastLines(said).replace('@127.0.0.1', '')}. A certificate may have expired.`);
}

/** Reaches a host through the system's ssh, for certificates, FIDO keys and algorithms that ssh2 lacks. */
export async function logInWithSystemSsh(login: SystemLogin): Promise<Connection> {
  const { route, closing } = login;
  // A socket's path must be short, and the temporary folder may be mounted noexec: hence two folders.
  const folder = mkdtempSync(join(tmpdir(), 'requorum-'));
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  const programs = mkdtempSync(join(stateFolder(), 'askpass-'));
  const askpass = join(programs, 'askpass');
  writeFileSync(askpass, ASKPASS, { mode: 0o700 });
  const control = ['-o', option('ControlPath', join(folder, 's'))];
  const options = optionsFor(route, login.known, folder);
  const children = new Set<Child>();
  const closed = deferred();
  const loggedIn = deferred();
  const remove = (path: string): void => rmSync(path, { recursive: true, force: true });
  const close = (): void => {
    closing.removeEventListener('abort', close);
    loggedIn.reject(connectionLost(route.name));
    for (const child of children) child.kill();
    remove(folder);
    closed.resolve();
  };
  closing.addEventListener('abort', close);

  function start(flags: string[], command: string[] = []): Child {
    // With no terminal and some DISPLAY, older versions use the helper too.
    const env = { DISPLAY: 'none', ...process.env, LC_ALL: 'C', SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' };
    const args = ['-F', 'none', ...flags, '--', '127.0.0.1', ...command];
    const child = spawn('ssh', args, { env, detached: CAN_SHARE, windowsHide: true });
    children.add(child);
    child.stdin.on('error', ignore);
    return child.on('error', ignore).on('close', () => children.delete(child));
  }

  async function startOver(transport: Duplex, flags: string[], command?: string[]): Promise<Child> {
    void closed.promise.then(() => transport.destroy());
    const child = start([...options, '-p', await relay(transport), ...flags], command);
    return child.on('close', () => transport.destroy());
  }

  /** Resolves once the host has opened the channel. Only ssh's debug log tells when that is. */
  async function startChannel(flags: string[], command?: string[], giveUp?: AbortSignal): Promise<Child> {
    // When the shared connection refuses, ssh would make one of its own: ProxyCommand forbids that.
    const shared = [...control, '-o', 'ProxyCommand=false', '-o', 'EscapeChar=none', ...flags];
    const child = CAN_SHARE ? start(shared, command) : await startOver(await login.dial(), flags, command);
    giveUp?.addEventListener('abort', () => child.kill());
    const opened = deferred();
    let said = '';
    const listen = (chunk: Buffer): void => {
      said = (said + chunk.toString()).slice(-4000);
      if (/master session id|Entering interactive session/.test(said)) opened.resolve();
    };
    child.stderr.on('data', listen);
    child.on('close', () => opened.reject(new SessionRefused(/^.*(failed|refused).*$/im.exec(said)?.[0] ?? said)));
    await opened.promise;
    return child;
  }

  const deadline = new Deadline(LOGIN_LIMIT_MS, () => loggedIn.reject(loginStalled(route)));
  const dialogue = new Dialogue(route, login.prompts);
  try {
    // LocalCommand runs once the login is done and the socket listens.
    const announce = ['-o', 'PermitLocalCommand=yes', '-o', 'LocalCommand=echo in'];
    const transport = await login.dial();
    const logIn = async (): Promise<void> => {
      const master = await startOver(transport, ['-v', '-N', ...announce, ...(CAN_SHARE ? ['-M', ...control] : [])]);
      dialogue.follow(master, deadline, loggedIn.reject);
      master.stdout.once('data', () => loggedIn.resolve());
      master.on('error', (error) => loggedIn.reject(failureOf(route, error.message)));
      master.on('close', () => {
        loggedIn.reject(failureOf(route, dialogue.complaints));
        close();
      });
      deadline.restart();
      await loggedIn.promise;
    };
    await (login.limit ? deadline.excluding(login.limit(logIn)) : logIn());
    dialogue.password.accepted();
  } catch (error) {
    close();
    throw error;
  } finally {
    dialogue.password.end();
    deadline.stop();
    remove(programs);
  }

  return {
    close,
    closed: closed.promise,
    async open(command, terminal): Promise<Channel> {
      const child = await startChannel(['-v', terminal ? '-tt' : '-T'], [command]);
      return { stdin: child.stdin, stdout: child.stdout, stderr: new PassThrough(), close: () => child.kill() };
    },
    async forward(hostname, port, giveUp): Promise<Duplex> {
      dialogue.refusals.delete(`${hostname}:${port}`);
      try {
        return processStream(await startChannel(['-v', '-W', `[${hostname}]:${port}`], [], giveUp));
      } catch (error) {
        throw new Error(dialogue.refusals.get(`${hostname}:${port}`) ?? toProblem(error).message, { cause: error });
      }
    },
  };
}
