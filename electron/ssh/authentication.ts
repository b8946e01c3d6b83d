import {
  type AnyAuthMethod,
  BaseAgent,
  type KeyboardInteractiveAuthMethod,
  type ParsedKey,
  type Prompt,
  type SignCallback,
  type SigningRequestOptions,
} from 'ssh2';
import { toProblem } from '../../shared/errors';
import { listOf } from '../../shared/words';
import type { Deadline } from './deadline';
import { loginDenied } from './failures';
import type { Identity, Keys } from './identities';
import { answerHost, loginPassword, type Prompts, type SecretAttempt } from './prompts';
import type { Route } from './types';

const MOST_DIALOGUES = 3;

/** ssh2 waits for a signature only from an agent, so each key poses as one. */
class OneKeyAgent extends BaseAgent<ParsedKey> {
  constructor(
    private readonly key: ParsedKey,
    private readonly signer: Identity['sign'],
  ) {
    super();
  }

  getIdentities(done: (error: undefined, keys: ParsedKey[]) => void): void {
    done(undefined, [this.key]);
  }

  sign(_key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, done?: SignCallback): void {
    this.signer(data, options as SigningRequestOptions).then(
      (signature) => done?.(undefined, signature),
      (error: Error) => done?.(error),
    );
  }
}

/** Chooses what to try next in a login. It outlives a connection, since sshd hangs up after six wrong keys. */
export class Authentication {
  private readonly rejected = new Set<Identity>();
  private readonly remarks: Set<string>;
  private password!: SecretAttempt;
  private offered: Identity | null = null;
  private signedWith: Identity | null = null;
  private methodsAreStale = true;
  private dialogues = 0;
  private methods: string[] = [];

  constructor(
    private readonly route: Route,
    private readonly keys: Keys,
    private readonly proven: Set<string>,
    private readonly prompts: Prompts,
  ) {
    this.remarks = new Set(keys.remarks);
  }

  get rejections(): number {
    return this.rejected.size;
  }

  /** A new connection starts. */
  begin(): void {
    const { user, name, password } = this.route;
    this.password = this.prompts.attempt(loginPassword(user, name, password));
    this.offered = this.signedWith = null;
    this.methodsAreStale = true;
    this.dialogues = 0;
  }

  succeeded(): void {
    this.password.accepted();
    if (this.signedWith) this.proven.add(this.signedWith.id);
  }

  failed(): void {
    this.password.end();
  }

  /** Throws when nothing is left to try. `fail` ends the login from within a dialogue. */
  async next(methods: string[] | null, deadline: Deadline, fail: (error: unknown) => void): Promise<AnyAuthMethod> {
    const username = this.route.user;
    if (this.offered && this.offered !== this.signedWith) this.rejected.add(this.offered);
    this.offered = null;
    // ssh2 does not pass on what a host wants after a key that it accepted in part, so ask again.
    if (this.methodsAreStale) {
      this.methodsAreStale = false;
      return { type: 'none', username };
    }
    this.methods = methods ?? [];

    const left = this.keys.identities.filter((key) => !this.rejected.has(key) && key !== this.signedWith);
    const identity = left.find(({ id }) => this.proven.has(id)) ?? left[0];
    if (identity && this.methods.includes('publickey')) return this.offer(identity, deadline);

    const passwordAllowed = this.methods.includes('password');
    if (this.methods.includes('keyboard-interactive') && this.dialogues++ < MOST_DIALOGUES) {
      const prompt: KeyboardInteractiveAuthMethod['prompt'] = (_name, _help, _lang, asked, done) =>
        void deadline.excluding(this.answer(asked)).then(done, fail);
      return { type: 'keyboard-interactive', username, prompt };
    }
    const password = passwordAllowed ? await deadline.excluding(this.password.next()) : null;
    if (password === null) throw this.denied();
    return { type: 'password', username, password };
  }

  denied(): Error {
    const labels = [...new Set([...this.rejected].map(({ label }) => label))];
    const sentences = [
      labels.length > 0 ? `It took no key from ${listOf(labels)}.` : '',
      this.keys.identities.length === 0 ? 'No key was found to offer.' : '',
      this.password.tried ? 'It rejected the password.' : '',
      ...this.remarks,
      `It allows: ${this.methods.join(', ')}.`,
    ];
    return loginDenied(this.route, sentences.filter(Boolean).join(' '));
  }

  private offer(identity: Identity, deadline: Deadline): AnyAuthMethod {
    this.offered = identity;
    const agent = new OneKeyAgent(identity.publicKey, async (data, options) => {
      try {
        const signature = await deadline.excluding(identity.sign(data, options));
        if (this.signedWith) this.rejected.add(this.signedWith);
        this.signedWith = identity;
        this.methodsAreStale = true;
        return signature;
      } catch (error) {
        this.remarks.add(`${toProblem(error).message}.`);
        throw error;
      }
    });
    return { type: 'agent', username: this.route.user, agent };
  }

  private async answer(asked: Prompt[]): Promise<string[]> {
    const answers: string[] = [];
    for (const { prompt } of asked) {
      const answer = await answerHost(this.prompts, this.route.name, this.password, prompt);
      if (answer === null) throw this.denied();
      answers.push(answer);
    }
    return answers;
  }
}
