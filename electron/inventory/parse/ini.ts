import type { Source } from '../../../shared/model';
import { badInput, type Entry, type Variables } from '../entries';
import { splitLines } from '../files';
import type { Graph } from '../graph';
import { parseYaml } from './yaml';

interface Section {
  group: string;
  kind: 'hosts' | 'vars' | 'children';
}

/** One word of a host's line, without its quotes, and the span that it takes in the line. */
interface Word {
  text: string;
  start: number;
  end: number;
}

export interface IniLine {
  text: string;
  source: Source;
  section: Section;
  kind: 'header' | 'content' | 'comment';
}

const HEADER = /^\[\s*([^:\]\s]+)\s*(?::\s*(\w+)\s*)?\]\s*(?:[#;].*)?$/;
const PIECE = /\s*=\s+(?![\w-]+\s*=|[#;])|\s+=|\s+;.*|#.*|\s+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|[^\s'"\\#=]+|=/y;

export function classifyLines(text: string, file: string): IniLine[] {
  let section: Section = { group: 'ungrouped', kind: 'hosts' };
  return splitLines(text).map((line, index): IniLine => {
    const source = { file, line: index + 1 };
    const trimmed = line.trim();
    if (/^([#;]|$)/.test(trimmed)) return { text: line, source, section, kind: 'comment' };
    const [, group, suffix = 'hosts'] = HEADER.exec(trimmed) ?? [];
    if (group === undefined && !/^\[([^\]]*|[^\]]*\s[^\]]*\])$/.test(trimmed)) {
      return { text: line, source, section, kind: 'content' };
    }
    const kind = suffix.toLowerCase();
    if (group === undefined || (kind !== 'hosts' && kind !== 'vars' && kind !== 'children')) {
      throw badInput(source, 'this is not a section header.', 'Write [group], [group:vars] or [group:children].');
    }
    section = { group, kind };
    return { text: line, source, section, kind: 'header' };
  });
}

/** Splits as Python's shlex does for Ansible, but also forgives spaces around `=` and a trailing `; comment`. */
export function splitWords({ text, source }: IniLine): Word[] {
  const words: Word[] = [];
  let word: Word | null = null;
  for (let start = text.length - text.trimStart().length; start < text.length; start = PIECE.lastIndex) {
    PIECE.lastIndex = start;
    const match = PIECE.exec(text);
    if (!match) throw badInput(source, 'a quotation mark is not closed.', 'Close it on the same line.');
    const [piece, single, double, escaped] = match;
    const assigns = piece.trim() === '=';
    if (!assigns && /^[\s#]/.test(piece)) {
      word = null;
      continue;
    }
    if (!word) words.push((word = { text: '', start, end: start }));
    word.text += single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? (assigns ? '=' : piece);
    word.end = PIECE.lastIndex;
  }
  return words;
}

/** Ansible reads a value as a Python literal if it is one, and otherwise as text. */
function literalOf(text: string, source: Source): Entry {
  const [, bare] = /^(0|-?[1-9]\d{0,14}|True|False|None)\s*(?:#.*)?$/.exec(text) ?? [];
  if (bare) return { value: bare === 'None' ? null : /\d/.test(bare) ? Number(bare) : bare === 'True', source };
  const [, single, double] = /^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?$/.exec(text) ?? [];
  const quoted = single ?? double;
  if (quoted !== undefined) return { value: quoted.replace(/\\(['"\\])/g, '$1'), source };
  if (!/^(\[\s*['"\d\]]|\{\s*['"}])/.test(text)) return { value: text, source };
  try {
    return relocate(parseYaml(text, null), source);
  } catch {
    return { value: text, source };
  }
}

function relocate(entry: Entry, source: Source): Entry {
  if (entry.value instanceof Map || Array.isArray(entry.value)) {
    for (const item of entry.value.values()) relocate(item, source);
  }
  return Object.assign(entry, { source });
}

function assign(variables: Variables, text: string, source: Source): void {
  const equals = text.indexOf('=');
  if (equals < 1) {
    throw badInput(source, 'expected name=value.', 'Add the missing =, or quote a value that contains spaces.');
  }
  variables.set(text.slice(0, equals).trim(), literalOf(text.slice(equals + 1).trim(), source));
}

export function parseIni(text: string, file: string, graph: Graph): void {
  for (const line of classifyLines(text, file)) {
    if (line.kind === 'comment') continue;
    const { section, source } = line;
    const group = section.kind === 'vars' ? graph.mention(section.group, source) : graph.declare(section.group, source);
    if (line.kind === 'header') continue;
    if (section.kind === 'vars') {
      assign(group.variables, line.text, source);
      continue;
    }
    const [first = '', ...rest] = splitWords(line).map((word) => word.text);
    if (section.kind === 'hosts') {
      const variables: Variables = new Map();
      for (const word of rest) assign(variables, word, source);
      graph.addHosts(first, group, variables, source);
    } else if (rest.length === 0) graph.mention(first, source).parents.add(group);
    else throw badInput(source, 'expected one group name.', `List hosts under [${section.group}].`);
  }
}
