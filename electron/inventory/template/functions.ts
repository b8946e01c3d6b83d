import { posix } from 'node:path';
import { runInNewContext } from 'node:vm';
import { expandHome } from '../../home';
import {
  bounded,
  defined,
  isTrue,
  itemOf,
  itemsOf,
  Mapping,
  Missing,
  numberOf,
  textOf,
  Unresolved,
  type Value,
} from './values';

type Callable = (subject: Value, ...args: Value[]) => Value;

const table = (functions: Record<string, Callable>): Map<string, Callable> => new Map(Object.entries(functions));
const onText =
  (change: (text: string, ...args: string[]) => Value): Callable =>
  (subject, ...args) =>
    change(textOf(subject), ...args.map(textOf));

function join(items: Value, separator: Value = ''): string {
  const texts = itemsOf(items).map(textOf);
  bounded({ length: texts.reduce((sum, text) => sum + text.length + textOf(separator).length, 0) });
  return texts.join(textOf(separator));
}

function contains(container: Value, item: Value): boolean {
  if (container instanceof Mapping) return container.get(textOf(item)) !== undefined;
  return Array.isArray(container) ? container.includes(defined(item)) : textOf(container).includes(textOf(item));
}

/** The context is there for its timeout: a pattern can backtrack for ever. The pattern itself stays data. */
function regexReplace(text: string, pattern = '', replacement = ''): string {
  const substitute = replacement
    .replaceAll('$', '$$$$')
    .replace(/\\(\d)/g, '$$$1')
    .replace(/\\g<(\w+)>/g, '$$<$1>');
  try {
    const expression = new RegExp(pattern.replaceAll('(?P<', '(?<'), 'g');
    return String(
      runInNewContext('replace()', { replace: () => text.replace(expression, substitute) }, { timeout: 1000 }),
    );
  } catch {
    throw new Unresolved('its regex_replace pattern cannot be applied');
  }
}

const fallBack: Callable = (subject, fallback = '', alsoIfEmpty = false) =>
  subject instanceof Missing || (isTrue(alsoIfEmpty) && !isTrue(subject)) ? fallback : subject;
const lower = onText((text) => text.toLowerCase());
const upper = onText((text) => text.toUpperCase());
const trim = onText((text) => text.trim());
const replace = onText((text, old = '', replacement = '') => join(text.split(old), replacement));
const split = onText((text, separator) => (separator ? text.split(separator) : text.trim().split(/\s+/)));

export const FILTERS = table({
  default: fallBack,
  d: fallBack,
  mandatory: defined,
  lower,
  upper,
  trim,
  replace,
  split,
  join,
  string: textOf,
  int: onText((text) => Math.trunc(Number(text)) || 0),
  bool: onText((text) => /^(yes|on|true|1)$/i.test(text)),
  list: itemsOf,
  first: (items) => itemOf(items, 0),
  last: (items) => itemOf(items, -1),
  length: (items) => itemsOf(items).length,
  unique: (items) => [...new Set(itemsOf(items))],
  ternary: (condition, yes = null, no = null) => (isTrue(condition) ? yes : no),
  regex_replace: onText(regexReplace),
  basename: onText((path) => posix.basename(path)),
  dirname: onText((path) => posix.dirname(path)),
  expanduser: onText(expandHome),
  b64decode: onText((text) => Buffer.from(text, 'base64').toString()),
  quote: onText((text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`)),
  map: (items, filter = '', ...args) =>
    itemsOf(items).map((item) => named(FILTERS, 'filter', textOf(filter))(item, ...args)),
  extract: (key, container = null, path = []) => [key, path].flat().reduce<Value>(itemOf, container),
});

export const METHODS = table({
  lower,
  upper,
  strip: trim,
  replace,
  split,
  startswith: onText((text, prefix = '') => text.startsWith(prefix)),
  endswith: onText((text, suffix = '') => text.endsWith(suffix)),
  get: (mapping, key = null, fallback = null) => fallBack(itemOf(defined(mapping), key), fallback),
  index: (items, item = null) => {
    const index = itemsOf(items).indexOf(defined(item));
    return index < 0 ? new Missing('the item that index() looks for') : index;
  },
});

export const TESTS = table({
  defined: (subject) => !(subject instanceof Missing),
  undefined: (subject) => subject instanceof Missing,
  none: (subject) => defined(subject) === null,
  string: (subject) => typeof defined(subject) === 'string',
});

/** Other lookups read files or run programs, which loading an inventory must not do. */
export const GLOBALS = table({
  lookup: onText((plugin, name = '') => {
    if (!/^(ansible\.builtin\.)?env$/.test(plugin)) throw new Unresolved(`Requorum does not run the ${plugin} lookup`);
    return process.env[name] ?? '';
  }),
});

const onNumbers =
  (calculate: (a: number, b: number) => Value): Callable =>
  (a, b = null) =>
    calculate(numberOf(a), numberOf(b));

function equals(a: Value, b: Value = null): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, index) => item === b[index]);
  return defined(a) === defined(b);
}

export const OPERATORS = table({
  '==': equals,
  '!=': (a, b) => !equals(a, b),
  '<': onNumbers((a, b) => a < b),
  '>': onNumbers((a, b) => a > b),
  '<=': onNumbers((a, b) => a <= b),
  '>=': onNumbers((a, b) => a >= b),
  in: (item, container = null) => contains(container, item),
  'not in': (item, container = null) => !contains(container, item),
  '~': (a, b = null) => join([a, b]),
  '+': (a, b = null) => {
    if (Array.isArray(a) && Array.isArray(b)) return bounded([...a, ...b]);
    return typeof a === 'string' && typeof b === 'string' ? join([a, b]) : numberOf(a) + numberOf(b);
  },
  '-': onNumbers((a, b) => a - b),
  '*': onNumbers((a, b) => a * b),
  '//': onNumbers((a, b) => Math.floor(a / b)),
  '%': onNumbers((a, b) => a - b * Math.floor(a / b)),
});

export function named(functions: Map<string, Callable>, kind: string, name: string): Callable {
  const found = functions.get(name.replace(/^ansible\.builtin\./, ''));
  if (!found) throw new Unresolved(`Requorum does not know the ${kind} ${name}`);
  return found;
}
