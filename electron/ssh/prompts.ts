import pLimit from 'p-limit';
import { memo } from '../../shared/memo';
import type { Ask, Question } from '../../shared/model';
import { deferred } from './deferred';

const MOST_TRIES = 3;

export interface SecretNeed {
  /** Needs of the same kind, such as one user's sudo password, share their answers across hosts. */
  kind: string;
  /** The host or file that checks the secret. */
  checker: string;
  title: string;
  detail: string;
  /** Tried before anyone is asked. */
  given?: string | null;
  /** It is checked on this machine, where a wrong one locks no account. */
  local?: boolean;
}

/** One exchange with something that wants a secret. */
export interface SecretAttempt {
  /** The next secret to try, or null if there is none. Calling it again means that the last one was wrong. */
  next(): Promise<string | null>;
  accepted(): void;
  /** Must follow every exchange with a host, however it went: other hosts may be waiting for its verdict. */
  end(): void;
  readonly tried: boolean;
}

/** Typed secrets that have proved right. They may outlive a fleet. One-time codes never get here. */
export class KeptSecrets {
  readonly byKind = new Map<string, string>();
  readonly byChecker = new Map<string, string>();
}

const checkerOf = ({ kind, checker }: SecretNeed): string => `${kind}\n${checker}`;

/** Puts questions to the operator one at a time, and none twice. */
export class Prompts {
  private readonly oneAtATime = pLimit(1);
  private readonly learned = new Set<string>();
  /** By kind: typed, and not yet sent to any host. */
  private readonly unsent = new Map<string, string>();
  /** By kind: one host is trying a typed secret. A typo that went to all of them would lock a directory account. */
  private readonly trials = new Map<string, Promise<void>>();
  private readonly verdicts = new Map<string, { right: string | null; wrong: Set<string> }>();
  private readonly approved = new Set<string>();
  private readonly declined = new Set<string>();
  private closed = false;

  constructor(
    private readonly ask: Ask,
    private readonly kept = new KeptSecrets(),
  ) {
    for (const secret of [...kept.byKind.values(), ...kept.byChecker.values()]) this.learn(secret);
  }

  secrets(): string[] {
    return [...this.learned];
  }

  learn(secret: string | null): void {
    if (secret) this.learned.add(secret);
  }

  askAgain(): void {
    this.declined.clear();
  }

  close(): void {
    this.closed = true;
  }

  hasDeclined(topic: string): boolean {
    return this.declined.has(topic);
  }

  decline(topic: string): void {
    this.declined.add(topic);
  }

  /** For an answer that is good only once. */
  question(topic: string, question: Question): Promise<string | null> {
    return this.oneAtATime(() => this.put(topic, question));
  }

  /** Whether something that an inventory asks for may run on this machine. */
  allowsLocalCode(code: string, origin: string): Promise<boolean> {
    return this.oneAtATime(async () => {
      if (this.approved.has(code)) return true;
      const title = 'Run this on your machine?';
      const detail = `It comes from ${origin}, and would run with your permissions in order to reach the hosts.`;
      if ((await this.put(code, { kind: 'confirm', title, detail, code })) === 'yes') this.approved.add(code);
      else this.decline(code);
      return this.approved.has(code);
    });
  }

  /** The secret that this checker has accepted, if any. */
  known(need: SecretNeed): string | null {
    return this.verdicts.get(checkerOf(need))?.right ?? null;
  }

  /** Asks for a secret before any host wants it. */
  askAhead({ kind, title, detail, given }: SecretNeed): Promise<void> {
    return this.oneAtATime(async () => {
      if (given || [this.kept.byKind, this.unsent, this.trials].some((secrets) => secrets.has(kind))) return;
      const answer = await this.put(kind, { kind: 'secret', title, detail });
      this.learn(answer);
      if (answer !== null) this.unsent.set(kind, answer);
    });
  }

  attempt(need: SecretNeed): SecretAttempt {
    const { kind, title } = need;
    const verdict = memo(this.verdicts, checkerOf(need), () => ({
      right: this.kept.byChecker.get(checkerOf(need)) ?? null,
      wrong: new Set<string>(),
    }));
    let current: string | null = null;
    let tries = 0;
    let ended = false;
    let endTrial: (() => void) | null = null;
    // What was wrong once is never sent again: failures lock accounts.
    const untried = (): string | undefined =>
      [verdict.right, need.given, this.kept.byKind.get(kind)].find(
        (secret): secret is string => typeof secret === 'string' && !verdict.wrong.has(secret),
      );
    const beginTrial = (): void => {
      const trial = deferred();
      this.trials.set(kind, trial.promise);
      endTrial = () => {
        endTrial = null;
        this.trials.delete(kind);
        trial.resolve();
      };
    };
    /** Undefined while another host's trial lasts. */
    const fromOperator = async (): Promise<string | null | undefined> => {
      if (ended) return null;
      if (this.trials.has(kind)) return undefined;
      const detail = verdict.wrong.size > 0 ? `The last one was not accepted. ${need.detail}` : need.detail;
      const answer = this.unsent.get(kind) ?? (await this.put(kind, { kind: 'secret', title, detail }));
      this.unsent.delete(kind);
      if (answer === null || verdict.wrong.has(answer)) return null;
      this.learn(answer);
      if (need.local) this.kept.byKind.set(kind, answer);
      // The host went away while the operator typed, so the next one tries it.
      else if (ended) this.unsent.set(kind, answer);
      else beginTrial();
      return ended ? null : answer;
    };
    const choose = async (): Promise<string | null> => {
      for (;;) {
        const secret = untried() ?? (await this.oneAtATime(async () => untried() ?? fromOperator()));
        if (secret !== undefined) return secret;
        await this.trials.get(kind);
      }
    };
    return {
      next: async () => {
        if (current !== null) verdict.wrong.add(current);
        current = null;
        endTrial?.();
        return (current = ++tries > MOST_TRIES ? null : await choose());
      },
      accepted: () => {
        if (current === null) return;
        verdict.right = current;
        if (current !== need.given) this.kept.byChecker.set(checkerOf(need), current);
        if (endTrial) this.kept.byKind.set(kind, current);
        endTrial?.();
      },
      end: () => {
        ended = true;
        endTrial?.();
      },
      get tried() {
        return verdict.wrong.size > 0;
      },
    };
  }

  private async put(topic: string, question: Question): Promise<string | null> {
    if (this.closed || this.hasDeclined(topic)) return null;
    const answer = await this.ask(question);
    if (answer === null) this.decline(topic);
    return answer;
  }
}

export function loginPassword(user: string, host: string, given: string | null): SecretNeed {
  const detail = `${host} asks for it. Once accepted, it is tried on the other hosts too. It is not saved.`;
  return { kind: `password ${user}`, checker: host, title: `SSH password for ${user}`, detail, given };
}

export function sudoPassword(user: string, host: string, given: string | null): SecretNeed {
  const detail = `It is for ${host}. Once accepted, it is tried on the other hosts too. It is not saved.`;
  return { kind: `sudo ${user}`, checker: host, title: `sudo password for ${user}`, detail, given };
}

export function passphrase(file: string): SecretNeed {
  const detail = 'It unlocks the key on this machine, and is not saved.';
  return { kind: `passphrase ${file}`, checker: file, title: `Passphrase for ${file}`, detail, local: true };
}

/** Answers what a host asks during a login: with the password, or else with something like a one-time code. */
export function answerHost(
  prompts: Prompts,
  host: string,
  password: SecretAttempt,
  prompt: string,
): Promise<string | null> {
  if (/password/i.test(prompt) && !/one.time|otp|code|token|new password/i.test(prompt)) return password.next();
  return prompts.question(`code ${host}`, {
    kind: 'secret',
    title: `${host} asks`,
    detail: prompt.trim().slice(0, 500),
  });
}
