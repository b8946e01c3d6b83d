import { isIPv4 } from 'node:net';
import { RequorumError } from '../../../shared/errors';

export type NewValue = string | number | string[];

/** Changes one file in memory, and leaves the rest of its text alone. Ranges are spelled out where one host differs. */
export interface Editor {
  lists(host: string): boolean;
  /** Whether the group has a list of hosts here, even an empty one. */
  declares(group: string): boolean;
  remove(host: string): void;
  /** Hosts whose variables are written in this group move to `all`. */
  empty(group: string): void;
  append(host: string, group: string): void;
  putFirst(host: string, group: string): void;
  setForHost(host: string, variable: string, value: NewValue): void;
  /** `line` counts in the original text. */
  setAt(line: number, variable: string, value: NewValue): void;
  text(): string;
}

/** Whether INI and YAML both read this text as itself, with no quotation marks. */
export function isBareWord(text: string): boolean {
  return isIPv4(text) || (/^[a-z][\w.-]*$/i.test(text) && !/^(yes|no|true|false|on|off|null|none)$/i.test(text));
}

export function lineEndOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
}

export function cannotCorrect(file: string, reason: string): RequorumError {
  const advice = 'Take the gone hosts out, add their replacements last, and set etcd_member_name for every member.';
  return new RequorumError('refused', `${file} cannot be corrected, because ${reason}.`, advice);
}
