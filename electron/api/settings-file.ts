import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type * as z from 'zod';
import { toProblem } from '../../shared/errors';
import { stateFolder } from '../home';

const VERSION = 1;

/**
 * A small, versioned file of conveniences in the state folder. Trouble with it must never hold up a recovery, so one
 * that cannot be understood reads as empty, and is set aside, not overwritten.
 */
export class SettingsFile<Value extends object> {
  private readonly path: string;

  constructor(
    name: string,
    private readonly schema: z.ZodType<Value>,
  ) {
    this.path = join(stateFolder(), name);
  }

  read(): Value | null {
    try {
      const { version, ...value } = JSON.parse(new TextDecoder().decode(readFileSync(this.path))) as {
        version: unknown;
      };
      return version === VERSION ? this.schema.parse(value) : null;
    } catch {
      return null;
    }
  }

  write(value: Value): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      const draft = `${this.path}.${process.pid}`;
      writeFileSync(draft, `${JSON.stringify({ version: VERSION, ...value }, null, 2)}\n`, { mode: 0o600 });
      if (existsSync(this.path) && !this.read()) renameSync(this.path, `${this.path}.unreadable-${Date.now()}`);
      renameSync(draft, this.path);
    } catch (error) {
      console.error(`${this.path} was not saved: ${toProblem(error).message}`);
    }
  }
}
