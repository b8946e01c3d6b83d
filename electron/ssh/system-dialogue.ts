import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { memo } from '../../shared/memo';
import type { Deadline } from './deadline';
import { answerHost, loginPassword, passphrase, type Prompts, type SecretAttempt } from './prompts';
import type { Route } from './types';

// The helper inherits ssh's standard error and input, so questions and answers travel on pipes that we hold.
export const ASKPASS = String.raw`#!/bin/sh
printf '\001%s\002%s\003' "$SSH_ASKPASS_PROMPT" "$1" >&2
[ "$SSH_ASKPASS_PROMPT" = none ] || { IFS= read -r answer && printf '%s\n' "$answer"; }
`;
// eslint-disable-next-line no-control-regex -- The helper's delimiters. ssh escapes them in a host's text.
const QUESTION = /\x01(\w*)\x02([^\x03]*)\x03/;

/** Follows what the ssh that holds a connection prints with -v: its questions, its complaints and its channels. */
export class Dialogue {
  /** The latest lines that were not debug output. */
  complaints = '';
  /** Why a forward to `host:port` failed. The ssh that asked for it is not told. */
  readonly refusals = new Map<string, string>();
  readonly password: SecretAttempt;
  private readonly passphrases = new Map<string, SecretAttempt>();
  private readonly targets = new Map<string, string>();
  private nextTarget = '';

  constructor(
    private readonly route: Route,
    private readonly prompts: Prompts,
  ) {
    this.password = prompts.attempt(loginPassword(route.user, route.name, route.password));
  }

  follow({ stdin, stderr }: ChildProcessWithoutNullStreams, deadline: Deadline, fail: (error: unknown) => void): void {
    let unread = '';
    stderr.setEncoding('utf8').on('data', (text: string) => {
      unread += text;
      for (let match = QUESTION.exec(unread); match; match = QUESTION.exec(unread)) {
        const [whole, kind, prompt = ''] = match;
        unread = unread.replace(whole, '');
        if (kind === 'none') continue;
        const reply = (answer: string | null): unknown => (answer === null ? stdin.end() : stdin.write(`${answer}\n`));
        deadline.excluding(this.answer(prompt)).then(reply, fail);
      }
      // A question may span lines, and the rest of it may be yet to come.
      if (unread.includes('\x01')) return;
      const lines = unread.split(/\r?\n/);
      unread = lines.pop() ?? '';
      for (const line of lines) this.note(line);
    });
  }

  private note(line: string): void {
    this.nextTarget = /channel_connect_stdio_fwd:? (\S+)/.exec(line)?.[1] ?? this.nextTarget;
    const [, channel = '', reason] = /channel (\d+): (?:new .*stdio-forward|open failed: (.*))/.exec(line) ?? [];
    if (reason) this.refusals.set(this.targets.get(channel) ?? '', reason);
    else if (channel) this.targets.set(channel, this.nextTarget);
    else if (!/^(debug\d|OpenSSH_)/.test(line)) this.complaints = `${this.complaints}\n${line}`.slice(-2000);
  }

  private answer(prompt: string): Promise<string | null> {
    const { route, prompts } = this;
    // ssh starts a host's own prompts with (user@host), so a host cannot ask for a passphrase in ssh's name.
    const shown = /^Enter passphrase for key '(.*)'/.exec(prompt)?.[1];
    const file = [...route.keyFiles, ...route.defaultKeyFiles].find((path) => path.slice(0, 100) === shown);
    if (file) return memo(this.passphrases, file, () => prompts.attempt(passphrase(file))).next();
    return answerHost(prompts, route.name, this.password, prompt.replace(/^(\(\S+@\S+\)|\S+@\S+'s) /, ''));
  }
}
