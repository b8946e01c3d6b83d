import { RequorumError } from '../../shared/errors';
import type { Source } from '../../shared/model';

/** Text that Ansible Vault encrypted: a whole file, or one value. */
export class Encrypted {
  constructor(
    readonly text: string,
    readonly source: Source | null,
  ) {}
}

/** Text that is never treated as a template, as with Ansible's `!unsafe`. */
export class Verbatim {
  constructor(readonly text: string) {}
}

export type Scalar = string | number | boolean | null;

/** A value as it was written, with its templates intact. Every item of a list or a mapping knows its own line. */
export interface Entry {
  value: Scalar | Encrypted | Verbatim | Entry[] | Variables;
  source: Source | null;
}

export type Variables = Map<string, Entry>;

export const LIMITS = {
  fileBytes: 32 * 1024 * 1024,
  hosts: 100_000,
  /** Values in one file with its aliases expanded, and assignments of hosts to groups or variables to hosts. */
  values: 5_000_000,
  depth: 100,
  templateLength: 1_000_000,
};

export function placeOf(source: Source | null): string {
  return source ? `${source.file}, line ${source.line}` : 'The extra variables (-e)';
}

/** `cause` never quotes a value, which could be a password. */
export function badInput(source: Source | null, cause: string, advice: string): RequorumError {
  return new RequorumError('input', `${placeOf(source)}: ${cause}`, advice);
}

/** Encrypted text becomes null. */
export function toJson({ value }: Entry): unknown {
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Map) return Object.fromEntries([...value].map(([name, entry]) => [name, toJson(entry)]));
  return value instanceof Verbatim ? { __ansible_unsafe: value.text } : value instanceof Encrypted ? null : value;
}
