import { SessionRefused, type Connection } from './connection';
import { Deadline } from './deadline';
import { deferred, type Deferred } from './deferred';
import { connectionLost, unreachable } from './failures';
import type { SecretAttempt } from './prompts';
import { endSessionScript, LOGIN_COMMAND } from './protocol';
import { NeedsTerminal, RootShell } from './root-shell';
import { UnreachableError, type ExecOptions, type ExecResult } from './types';

/** sshd allows ten sessions by default. The rest is room for closing ones, and for ending a late script. */
const MOST_SHELLS = 8;
const WARM_SHELLS = 4;
const KILL_WAIT_MS = 5000;
const FIRST_REFUSAL_PAUSE_MS = 50;
const LONGEST_REFUSAL_MS = 5000;

interface Login {
  host: string;
  user: string;
  becomeMethod?: string | null;
  connect(): Promise<Connection>;
  sudoPassword(): SecretAttempt;
}

/** The root shells of one connection. Scripts queue for whichever is free first. */
export class ShellPool {
  private readonly shells = new Set<RootShell>();
  private free: RootShell[] = [];
  private readonly queue: Deferred<RootShell>[] = [];
  private opening = 0;
  private limit = MOST_SHELLS;
  private retry: Deadline | null = null;
  private refusalPauseMs = FIRST_REFUSAL_PAUSE_MS;
  private hadSession = false;
  private hasServed = false;
  private warm = 0;
  private terminal = false;
  /** Shells open one at a time until sudo has worked, so that a wrong password counts against the account once. */
  private sudoWorks = false;
  /** Set once the pool takes no more scripts. */
  failure: unknown = null;

  constructor(
    private readonly login: Login,
    private readonly connection: Connection,
  ) {
    void connection.closed.then(() => this.close());
  }

  async exec(script: string, options: ExecOptions): Promise<ExecResult> {
    if (this.failure) throw this.failure;
    const turn = deferred<RootShell>();
    this.queue.push(turn);
    // A host that is asked a second round of things will be asked many, so it gets shells ahead of need.
    if (this.hasServed) this.warm = WARM_SHELLS;
    this.dispatch();
    const shell = await turn.promise;
    try {
      if (this.failure) throw this.failure;
      return await shell.exec(script, options);
    } catch (error) {
      if (shell.session !== null) await this.kill(shell.session);
      throw this.failure ?? error;
    } finally {
      this.hasServed = true;
      this.free.push(shell);
      this.dispatch();
    }
  }

  close(failure: unknown = connectionLost(this.login.host)): void {
    if (this.failure) return;
    this.failure = failure;
    this.retry?.stop();
    for (const turn of this.queue.splice(0)) turn.reject(failure);
    for (const shell of this.shells) shell.close();
    this.connection.close();
  }

  private dispatch(): void {
    if (this.failure) return;
    for (const shell of this.free) if (!shell.usable) this.discard(shell);
    this.free = this.free.filter((shell) => shell.usable);
    for (const shell of this.free.splice(0, this.queue.length)) this.queue.shift()?.resolve(shell);

    const needed = Math.max(this.shells.size + this.queue.length, this.warm);
    const wanted = Math.min(needed, this.limit, this.sudoWorks ? MOST_SHELLS : 1);
    while (this.shells.size + this.opening < wanted) void this.grow();
  }

  private async grow(): Promise<void> {
    this.opening++;
    try {
      const shell = await this.openShell(this.connection);
      this.sudoWorks = true;
      this.shells.add(shell);
      this.free.push(shell);
    } catch (error) {
      this.limit = this.shells.size + this.opening - 1;
      const mayPass = error instanceof SessionRefused && this.hadSession;
      if (mayPass && (this.limit > 0 || this.refusalPauseMs < LONGEST_REFUSAL_MS)) this.growLater();
      else if (this.limit === 0) this.close(error instanceof SessionRefused ? this.noSession() : error);
    }
    this.opening--;
    this.dispatch();
  }

  /** A host with a low MaxSessions refuses for good, but one that still counts a closing shell only for a moment. */
  private growLater(): void {
    if (this.retry || this.failure) return;
    this.retry = new Deadline(this.refusalPauseMs, () => {
      this.retry = null;
      this.refusalPauseMs *= 2;
      this.limit = MOST_SHELLS;
      this.dispatch();
    });
  }

  private noSession(): Error {
    const { host, user } = this.login;
    const advice = 'Log in as a user who has a shell there, and check MaxSessions and PermitTTY in its sshd_config.';
    return unreachable(host, 'login-denied', `${host} let ${user} log in, but not run a command.`, advice);
  }

  private async openShell(connection: Connection): Promise<RootShell> {
    const { terminal } = this;
    const shell = new RootShell(this.login.host, await connection.open(LOGIN_COMMAND, terminal));
    this.hadSession = true;
    const password = this.login.sudoPassword();
    try {
      await Promise.race([
        shell.becomeRoot(this.login.user, password),
        connection.closed.then(() => Promise.reject(connectionLost(this.login.host))),
      ]);
      return shell;
    } catch (error) {
      password.end();
      shell.close();
      if (!(error instanceof NeedsTerminal)) throw this.withBecomeMethod(error);
      if (terminal) throw this.noSession();
      this.terminal = true;
      return this.openShell(connection);
    }
  }

  /** sudo is tried whatever the inventory names, since it may work all the same. */
  private withBecomeMethod(error: unknown): unknown {
    const { host, becomeMethod } = this.login;
    const sudoFailed = error instanceof UnreachableError && error.failure.cause === 'sudo-denied';
    if (!sudoFailed || !becomeMethod || /(^|\.)sudo$/i.test(becomeMethod)) return error;
    const message = `${error.message} Its ansible_become_method, ${becomeMethod}, is not supported.`;
    return unreachable(host, 'sudo-denied', message, 'Log in as root, or as a user who may use sudo.');
  }

  private discard(shell: RootShell): void {
    this.shells.delete(shell);
    this.refusalPauseMs = FIRST_REFUSAL_PAUSE_MS;
    this.retry?.restart(FIRST_REFUSAL_PAUSE_MS);
    shell.close();
  }

  /** Ends a script from a shell of its own, since all the others may be stuck too. */
  private async kill(session: Promise<number>): Promise<void> {
    const killThrough = async (connection: Connection): Promise<void> => {
      const shell = await this.openShell(connection);
      await session.then((id) => shell.exec(endSessionScript(id), {})).finally(() => shell.close());
    };
    const done = deferred();
    const patience = new Deadline(KILL_WAIT_MS, done.resolve);
    killThrough(this.connection)
      .catch(async () => {
        if (this.failure) return;
        const spare = await this.login.connect();
        await killThrough(spare).finally(() => spare.close());
      })
      .then(done.resolve, () => done.resolve());
    await done.promise;
    patience.stop();
  }
}
