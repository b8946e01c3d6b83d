import { FAILSAFE_SCHEMA, load, Type, YAMLException, type EventType, type State } from 'js-yaml';
import type { Source } from '../../../shared/model';
import { badInput, Encrypted, LIMITS, Verbatim, type Entry, type Scalar, type Variables } from '../entries';

// js-yaml descends from PyYAML, which Ansible uses, and so accepts the same loosely indented lists and strings.

function scalarType(tag: string, pattern: RegExp | null, construct: (text: string) => unknown): Type {
  return new Type(tag, {
    kind: 'scalar',
    resolve: (text: string | null) => pattern?.test(text ?? '') ?? true,
    construct,
  });
}

const CORE = 'tag:yaml.org,2002:';

/** Ansible reads YAML 1.1. Fractions, dates and padded numbers stay text here, so that no digit is lost. */
const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalarType(`${CORE}null`, /^(|~|null|Null|NULL)$/, () => null),
    scalarType(`${CORE}bool`, /^([Yy]es|YES|[Tt]rue|TRUE|[Oo]n|ON|[Nn]o|NO|[Ff]alse|FALSE|[Oo]ff|OFF)$/, (text) =>
      /^(y|t|on)/i.test(text),
    ),
    scalarType(`${CORE}int`, /^(0|-?[1-9]\d{0,14})$/, Number),
  ],
  explicit: [
    ...['!vault', '!vault-encrypted'].map((tag) => scalarType(tag, null, (text) => new Encrypted(text ?? '', null))),
    scalarType('!unsafe', null, (text) => new Verbatim(text ?? '')),
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

/** A node as the parser met it. The children of a mapping are its keys and values in turn. */
interface Trace {
  line: number;
  result: unknown;
  children: Trace[];
}

function loadTraced(text: string, at: (line: number) => Source | null): { root: unknown; traces: Map<unknown, Trace> } {
  const traces = new Map<unknown, Trace>();
  const open: Trace[] = [];
  function listener(event: EventType, state: State): void {
    const trace = event === 'close' && open.pop();
    if (!trace) return void open.push({ line: state.line + 1, result: null, children: [] });
    trace.result = state.result;
    open.at(-1)?.children.push(trace);
    if (typeof trace.result === 'object' && !traces.has(trace.result)) traces.set(trace.result, trace);
  }
  try {
    // `json` lets the last of two equal keys win, as in Ansible.
    return { root: load(text, { schema, json: true, listener }) ?? null, traces };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // An unquoted password that starts with * or ! would be quoted in the reason.
    const reason = error.reason.replace(/ ?(".*|!<.*|: .*)/s, '');
    const line = (error.mark as typeof error.mark | undefined)?.line ?? 0;
    throw badInput(at(line + 1), `this is not valid YAML (${reason}).`, 'Correct that line, or the one before it.');
  }
}

/** Reads YAML or JSON. `file` is null for text from the command line. */
export function parseYaml(text: string, file: string | null): Entry {
  const at = (line: number): Source | null => (file === null ? null : { file, line });
  const { root, traces } = loadTraced(text, at);
  const converted = new Map<object, { value: Entry['value']; size: number }>();
  let size = 0;

  function entryOf(node: unknown, line: number, depth: number): Entry {
    const source = at(line);
    const alias = converted.get(node as object);
    size += 1 + (alias?.size ?? 0);
    if (size > LIMITS.values || depth > LIMITS.depth) {
      throw badInput(
        source,
        'values nest or repeat far beyond any real inventory.',
        'Check that it is the right file.',
      );
    }
    if (alias) return { value: alias.value, source };
    if (node instanceof Encrypted) return { value: new Encrypted(node.text, source), source };
    if (node === null || typeof node !== 'object' || node instanceof Verbatim)
      return { value: node as Scalar | Verbatim, source };
    const before = size;
    const children = traces.get(node)?.children ?? [];
    const value = Array.isArray(node)
      ? node.map((item, index) => entryOf(item, children[index]?.line ?? line, depth + 1))
      : mappingOf(node as Record<string, unknown>, children, line, depth + 1);
    converted.set(node, { value, size: size - before });
    return { value, source };
  }

  function mappingOf(node: Record<string, unknown>, children: Trace[], line: number, depth: number): Variables {
    const mapping: Variables = new Map();
    const lines = new Map<string, number>();
    for (const [index, key] of children.entries()) {
      if (index % 2) continue;
      lines.set(String(key.result), key.line);
      if (key.result === '<<') merge(mapping, entryOf(children[index + 1]?.result ?? null, key.line, depth));
    }
    if (Object.hasOwn(node, '[object Object]')) {
      throw badInput(at(line), 'a value starts with {{ and is not quoted.', 'Put it in quotation marks.');
    }
    for (const name of Object.keys(node)) {
      if (name !== '<<') mapping.set(name, entryOf(node[name], lines.get(name) ?? line, depth));
    }
    return mapping;
  }

  return entryOf(root, 1, 0);
}

function merge(mapping: Variables, merged: Entry): void {
  for (const item of Array.isArray(merged.value) ? merged.value : [merged]) {
    for (const [name, entry] of mappingIn(item, 'what << merges')) if (!mapping.has(name)) mapping.set(name, entry);
  }
}

/** An empty value counts as an empty mapping. */
export function mappingIn(entry: Entry | undefined, what: string): Variables {
  if (entry === undefined || entry.value === null) return new Map();
  if (entry.value instanceof Map) return entry.value;
  throw badInput(entry.source, `${what} must be "name: value" pairs.`, 'Check the colons and the indentation.');
}

export function parseVariables(text: string, file: string | null): Variables {
  return mappingIn(parseYaml(text, file), 'variables');
}
