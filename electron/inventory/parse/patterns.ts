import type { Source } from '../../../shared/model';
import { badInput, LIMITS } from '../entries';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const RANGE = /\[([^\]]*)\]/;
const HOST_NAME = /^[\p{L}\p{N}_:][\p{L}\p{M}\p{N}_.:%@+-]{0,252}(?<![^:]:)$/u;

export function isHostName(name: string): boolean {
  return HOST_NAME.test(name);
}

function expandRange(range: string, room: number, source: Source | null): string[] {
  const [, first = '', last = '', stride = '1'] = /^(\d*|[a-z]):(\d+|[a-z])(?::(\d+))?$/i.exec(range) ?? [];
  const lettered = /[a-z]/i.test(first) && /[a-z]/i.test(last);
  const [from, to] = lettered ? [LETTERS.indexOf(first), LETTERS.indexOf(last)] : [Number(first), Number(last)];
  const width = /^0./.test(first) ? first.length : 0;
  const step = Number(stride);
  if (!last || !(from <= to) || step < 1 || (width > 0 && width !== last.length)) {
    throw badInput(source, `[${range}] is not a range of hosts.`, 'Write it like [1:9], [01:20], [a:f] or [1:9:2].');
  }
  const length = Math.floor((to - from) / step) + 1;
  if (!(length <= room)) {
    throw badInput(source, `the range makes more than ${LIMITS.hosts} hosts.`, 'Correct its bounds.');
  }
  return Array.from({ length }, (_, index) => from + index * step).map((value) =>
    lettered ? LETTERS.charAt(value) : String(value).padStart(width, '0'),
  );
}

/** `db[01:03].example:2222` is three hosts and a port. An IPv6 address takes a port only in brackets. */
export function expandPattern(pattern: string, source: Source | null): { names: string[]; port: number | null } {
  const invalid = (): Error =>
    badInput(source, 'this is not a host name.', 'Use letters, digits, dots, dashes and underscores.');
  if (pattern.length > 1000) throw invalid();
  if (!pattern.includes(':') && isHostName(pattern)) return { names: [pattern], port: null };
  const [, host = pattern, port] =
    /^\[([^\]]*::[^\]]*|(?:[^\]:]*:){7}[^\]:]*|[^\]:]*)\](?::(\d+))?$/.exec(pattern) ??
    /^((?:[^:[\]]|\[[^\]]*\])+):(\d+)$/.exec(pattern) ??
    [];
  let names = [''];
  for (const [index, part] of host.split(RANGE).entries()) {
    const endings = index % 2 ? expandRange(part, LIMITS.hosts / names.length, source) : [part];
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  if (!names.every(isHostName)) throw invalid();
  return { names, port: port ? Number(port) : null };
}
