import type { Ask, Question } from '../../shared/model/connection';
import { Gate, remembered } from './waiting';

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
}

/** One exchange with something that wants a secret. */
export interface SecretAttempt {
  /** The next secret to try, or null if there is none. Calling it again means that the last one was wrong. */
  next(): Promise<string | null>;
  accepted(): void;
  readonly tried: boolean;
}

/** Puts questions to the operator one at a time, and none twice. */
export class Prompts {
  private readonly turn = new Gate(1);
  private readonly learned = new Set<string>();
  private readonly latest = new Map<string, string>();
  private readonly verdicts = new Map<string, { right: string | null; wrong: Set<string> }>();
  private readonly approved = new Set<string>();
  private readonly declined = new Set<string>();
  private closed = false;

  constructor(private readonly ask: Ask) {}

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
    return this.turn.run(() => this.put(topic, question));
  }

  /** Whether something that an inventory asks for may run on this machine. */
  allowsLocalCode(code: string, origin: string): Promise<boolean> {
    return this.turn.run(async () => {
      if (this.approved.has(code)) return true;
      const title = 'Run this on your machine?';
      const detail = `It comes from ${origin}, and would run with your permissions in order to reach the hosts.`;
      if ((await this.put(code, { kind: 'confirm', title, detail, code })) === 'yes') this.approved.add(code);
      else this.decline(code);
      return this.approved.has(code);
    });
  }

  /** The secret that this checker has accepted, if any. */
  known({ kind, checker }: SecretNeed): string | null {
    return this.verdicts.get(`${kind}\n${checker}`)?.right ?? null;
  }

  attempt(need: SecretNeed): SecretAttempt {
    const verdict = remembered(this.verdicts, `${need.kind}\n${need.checker}`, () => ({
      right: null,
      wrong: new Set<string>(),
    }));
    let current: string | null = null;
    let tries = 0;
    // What was wrong once is never sent again: failures lock accounts.
    const untried = (): string | undefined =>
      [verdict.right, need.given, this.latest.get(need.kind)].find(
        (secret): secret is string => typeof secret === 'string' && !verdict.wrong.has(secret),
      );
    const fromOperator = async (): Promise<string | null> => {
      const detail = verdict.wrong.size > 0 ? `The last one was not accepted. ${need.detail}` : need.detail;
      const answer = await this.put(need.kind, { kind: 'secret', title: need.title, detail });
      if (answer === null || verdict.wrong.has(answer)) return null;
      this.learn(answer);
      this.latest.set(need.kind, answer);
      return answer;
    };
    return {
      next: async () => {
        if (current !== null) verdict.wrong.add(current);
        current = null;
        if (++tries > MOST_TRIES) return null;
        current = untried() ?? (await this.turn.run(async () => untried() ?? fromOperator()));
        return current;
      },
      accepted: () => void (verdict.right = current ?? verdict.right),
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
  const detail = `${host} asks for it. It is tried on the other hosts too, and is not saved.`;
  return { kind: `password ${user}`, checker: host, title: `SSH password for ${user}`, detail, given };
}

export function sudoPassword(user: string, host: string, given: string | null): SecretNeed {
  const detail = `It is for ${host}, is tried on the other hosts too, and is not saved.`;
  return { kind: `sudo ${user}`, checker: host, title: `sudo password for ${user}`, detail, given };
}

export function passphrase(file: string): SecretNeed {
  const detail = 'It unlocks the key on this machine, and is not saved.';
  return { kind: `passphrase ${file}`, checker: file, title: `Passphrase for ${file}`, detail };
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
