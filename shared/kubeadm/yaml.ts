import { isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, type ScalarTag } from 'yaml';
import { RequorumError } from '../errors';
import { countOf } from '../words';

export type Value = string | number | boolean | null | Value[] | Mapping;
export interface Mapping {
  [key: string]: Value | undefined;
}

/** Kubernetes itself stores no object over 1.5 MiB. */
export const MAX_FILE_BYTES = 2 * 1024 * 1024;
const MAX_DEPTH = 64;
/** Words, signs and gaps. A line has about eight. */
const MAX_TOKENS = 200_000;
/** With aliases expanded. A value weighs its length and a fixed share, so that some 200,000 small ones fit. */
const MAX_WEIGHT = 8 * 1024 * 1024;
const VALUE_WEIGHT = 32;

/** Kubernetes reads these as YAML 1.1 does, but not its dates or its base-60 numbers, which IPv6 addresses resemble. */
const OLD_SCALARS: ScalarTag[] = [
  { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(?:[yY]|[yY]es|YES|[oO]n|ON)$/, resolve: () => true },
  { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(?:[nN]|[nN]o|NO|[oO]ff|OFF)$/, resolve: () => false },
  { tag: 'tag:yaml.org,2002:int', default: true, test: /^0[0-7]+$/, resolve: (text) => parseInt(text, 8) },
];

export function isMapping(value: Value | undefined): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function mappingOf(value: Value | undefined): Mapping {
  return isMapping(value) ? value : {};
}

export function textOf(value: Value | undefined): string {
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

/** A file's documents, with anchors and merge keys resolved. No error quotes the file, which may hold secrets. */
export function parseDocuments(text: string, origin: string): Value[] {
  if (text.length > MAX_FILE_BYTES) throw tooLarge(origin);
  const lineCounter = new LineCounter();
  const refuse = (offset: number, cause: string, advice = 'Correct that line.'): never => {
    throw new RequorumError('input', `${origin}, line ${lineCounter.linePos(offset).line}: ${cause}.`, advice);
  };
  const tooComplex = (offset: number): never =>
    refuse(offset, `it nests more than ${MAX_DEPTH} levels, or expands too far`, 'Check that this is the right file.');
  const anchors = new Map<string, { value: Value; weight: number; height: number }>();
  let weight = 0;
  let deepest = 0;

  // The library's own conversion takes quadratic time over many keys or aliases.
  function convert(node: unknown, depth: number): Value {
    if (!isNode(node)) return null;
    const offset = node.range?.[0] ?? 0;
    const target = isAlias(node) ? anchors.get(node.source) : null;
    if (target === undefined) return refuse(offset, 'an alias names no complete anchor above it');
    const [weightBefore, deepestBefore] = [weight, deepest];
    weight += target?.weight ?? VALUE_WEIGHT + (isScalar(node) ? String(node.value).length : 0);
    deepest = depth + (target?.height ?? 0);
    if (weight > MAX_WEIGHT || deepest > MAX_DEPTH) tooComplex(offset);

    let value = isScalar(node) ? (node.value as Value) : (target?.value ?? null);
    if (isSeq(node)) value = node.items.map((item) => convert(item, depth + 1));
    if (isMap(node)) value = convertPairs(node.items, depth + 1, offset);
    if (node.anchor) anchors.set(node.anchor, { value, weight: weight - weightBefore, height: deepest - depth });
    deepest = Math.max(deepest, deepestBefore);
    return value;
  }

  function convertPairs(pairs: { key: unknown; value: unknown }[], depth: number, start: number): Mapping {
    const own = new Map<string, Value>();
    const merged: Mapping[] = [];
    for (const pair of pairs) {
      const offset = (isNode(pair.key) && pair.key.range?.[0]) || start;
      const [key, value] = [convert(pair.key, depth), convert(pair.value, depth)];
      if (typeof key === 'object') {
        refuse(offset, 'a key is not plain text', 'If this is a template, give the file that it renders to.');
      } else if (key === '<<') {
        for (const item of [value].flat()) merged.push(isMapping(item) ? item : refuse(offset, '<< needs a mapping'));
      } else if (own.has(String(key))) {
        refuse(offset, 'this key is already set above', 'Keep one of the two, or separate documents with a --- line.');
      } else own.set(String(key), value);
    }
    return Object.fromEntries([...merged.reverse().flatMap(Object.entries), ...own]) as Mapping;
  }

  // YAML takes a lone carriage return for a line end too. The library does not.
  const source = text.replace(/\r\n?/g, '\n');
  checkTokenCount(source, origin);
  const documents = parseAllDocuments(source, {
    lineCounter,
    schema: 'core',
    merge: false,
    resolveKnownTags: false,
    uniqueKeys: false,
    prettyErrors: false,
    customTags: (tags) => [...OLD_SCALARS, ...tags],
  });
  return documents.map(({ errors: [error], contents }) => {
    if (error?.code === 'RESOURCE_EXHAUSTION') tooComplex(error.pos[0]);
    if (error?.code === 'TAB_AS_INDENT') refuse(error.pos[0], 'YAML cannot be indented with tabs', 'Use spaces.');
    const stray = error ? source.search(/\u00a0|^```/m) : -1;
    if (stray >= 0) refuse(stray, 'it has a no-break space or a Markdown fence, as pasted text may');
    if (error) refuse(error.pos[0], `this is not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`);
    anchors.clear();
    return convert(contents, 0);
  });
}

/** Parsing costs far more for each token than counting does. */
function checkTokenCount(source: string, origin: string): void {
  const tokens = new Lexer().lex(source);
  for (let count = 0; !tokens.next().done; count++) {
    if (count < MAX_TOKENS) continue;
    const message = `${origin} has more than ${countOf(MAX_TOKENS, 'YAML token')}, which no configuration file has.`;
    throw new RequorumError('input', message, 'Check that this is the right file.');
  }
}

export function tooLarge(origin: string): RequorumError {
  const message = `${origin} is larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB, which no configuration file is.`;
  return new RequorumError('input', message, 'Check that this is the right file.');
}
