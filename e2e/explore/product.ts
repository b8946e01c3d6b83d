import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Violation } from './violation';

export type Json = ReturnType<typeof JSON.parse>;

export interface Answer {
  /** Null if it was killed. */
  json: Json;
  stderr: string;
}

/** Called as each step ends, with how many have. */
export type OnStep = (ended: number, kill: () => void) => void;

const STEP_ENDED = /^(done|unchanged|skipped|failed) /;
const CONNECTING = ['diagnose', 'plan', 'recover'];

/** The story of one incident, with each answer in a file beside it. */
export class Transcript {
  private readonly began = Date.now();
  private answers = 0;

  constructor(readonly folder: string) {
    mkdirSync(folder, { recursive: true });
  }

  note(text: string) {
    const seconds = ((Date.now() - this.began) / 1000).toFixed(1).padStart(6);
    appendFileSync(join(this.folder, 'transcript.txt'), `${seconds} ${text.trim().replaceAll('\n', '\n         ')}\n`);
  }

  keep(file: string, answer: string) {
    const name = `${String(++this.answers).padStart(2, '0')}-${file}`;
    writeFileSync(join(this.folder, name), answer);
    return name;
  }
}

/** The built command on one person's laptop. */
export class Product {
  readonly home: string;

  constructor(
    private readonly bundle: string,
    readonly person: string,
    private readonly connectFlags: string[],
    private readonly transcript: Transcript,
    private readonly deadlineSeconds: number,
  ) {
    this.home = join(transcript.folder, person);
    mkdirSync(this.home, { recursive: true });
  }

  async run([command, ...args]: string[], onStep?: OnStep): Promise<Answer> {
    const { home, transcript } = this;
    transcript.note(`${this.person}$ requorum ${[command, ...args].join(' ')}`);
    const flags = CONNECTING.includes(command) ? this.connectFlags : [];
    const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, REQUORUM_HOME: home };
    const child = spawn(process.execPath, [this.bundle, command, ...flags, ...args, '--json'], { env, cwd: home });
    const kill = () => void child.kill('SIGKILL');
    let [stdout, stderr, ended, hung] = ['', '', 0, false];
    const deadline = setTimeout(() => {
      hung = true;
      kill();
    }, this.deadlineSeconds * 1000);
    child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
    createInterface(child.stderr).on('line', (line) => {
      stderr += `${line}\n`;
      if (line && !line.startsWith('answers ')) transcript.note(`  ${line}`);
      if (STEP_ENDED.test(line)) onStep?.(++ended, kill);
    });
    const [code] = await once(child, 'close');
    clearTimeout(deadline);
    transcript.note(`  exit status ${code}, ${transcript.keep(`${command}.json`, stdout)}`);

    if (hung) throw new Violation(4, `${command} did not end within ${this.deadlineSeconds} s`);
    if (child.killed) return { json: null, stderr };
    try {
      // Early releases give the verdict only as the exit status.
      const verdict = command === 'diagnose' && { verdict: code === 0 ? 'healthy' : 'problem' };
      return { json: { ...verdict, ...JSON.parse(stdout) }, stderr };
    } catch {
      throw new Violation(4, `${command} gave no JSON: ${stderr.slice(-300)}`);
    }
  }
}
