import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, parse, resolve, sep } from 'node:path';
import { RequorumError } from '../../shared/errors';
import { expandHome } from '../home';
import { readText, trimmedLines } from './files';
import { matchesGlob } from './patterns';

/** As in OpenSSH. */
const DEEPEST_INCLUDE = 16;
const MOST_FILES = 10_000;

export interface DirectiveSource {
  origin: string;
  /** An inventory may come from anyone, so it is not trusted as the operator's own config is. */
  fromInventory: boolean;
}

/** One line of an SSH config, or one option of a command line. */
export interface Directive extends DirectiveSource {
  /** In lower case. */
  keyword: string;
  words: string[];
  /** All that follows the keyword, as written. Commands are taken from here. */
  text: string;
  /** For Include: the directives of each file. */
  included?: Directive[][];
}

export function directive(keyword: string, value: string, { origin, fromInventory }: DirectiveSource): Directive {
  return { keyword, words: [value], text: value, origin, fromInventory };
}

export function badDirective({ origin }: Pick<Directive, 'origin'>, problem: string): RequorumError {
  return new RequorumError('input', `${origin}: ${problem}.`, 'Correct it, then try again.');
}

/** Quotes group. A backslash escapes only a quote, a space or itself, so Windows paths stay whole. */
function splitWords(text: string, origin: string): string[] {
  const words: string[] = [];
  for (const [word, stray] of text.matchAll(/#.*|(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+|(["'])/g)) {
    if (stray) throw badDirective({ origin }, 'a quote is not closed');
    if (word.startsWith('#')) break;
    const unescape = (part: string): string => part.replace(/\\(["'\\ ])/g, '$1');
    words.push(
      word.replace(/\\["'\\ ]|"(?:\\.|[^"\\])*"|'[^']*'/g, (part) =>
        unescape(part[0] === '\\' ? part : part.slice(1, -1)),
      ),
    );
  }
  return words;
}

export function parseDirective(line: string, { origin, fromInventory }: DirectiveSource): Directive {
  const [, name, text] = /^(\w+)(?:\s*=\s*|\s+|$)(.*)$/s.exec(line) ?? [];
  if (!name) throw badDirective({ origin }, 'expected a keyword and its value');
  const keyword = name.toLowerCase();
  const words = keyword.endsWith('command') && text ? [text] : splitWords(text ?? '', origin);
  if (!text || words.length === 0) throw badDirective({ origin }, `${name} has no value`);
  return { keyword, words, text, origin, fromInventory };
}

function glob(path: string): string[] {
  if (!/[*?]/.test(path)) return [path];
  const { base } = parse(path);
  return glob(dirname(path)).flatMap((folder) => {
    const names = existsSync(folder + sep) ? readdirSync(folder).sort() : [];
    const visible = names.filter((name) => !name.startsWith('.') || base.startsWith('.'));
    return visible.filter((name) => matchesGlob(base, name)).map((name) => join(folder, name));
  });
}

/** Reads a config with all that it includes. Relative includes start from `folder`. A missing file is empty. */
export function readConfig(file: string, folder: string, fromInventory: boolean): Directive[] {
  let files = 0;
  const read = (path: string, depth: number): Directive[] =>
    trimmedLines(readText(path) ?? '').flatMap((line, index) => {
      if (line === '' || line.startsWith('#')) return [];
      const parsed = parseDirective(line, { origin: `${path}, line ${index + 1}`, fromInventory });
      if (parsed.keyword !== 'include') return [parsed];
      const paths = parsed.words.flatMap((word) => glob(resolve(folder, expandHome(word))));
      files += paths.length;
      if (depth >= DEEPEST_INCLUDE || files > MOST_FILES) throw badDirective(parsed, 'Include goes round in a circle');
      return [{ ...parsed, included: paths.map((included) => read(included, depth + 1)) }];
    });
  return read(file, 0);
}
