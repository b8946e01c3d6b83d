import { isAlias, isMap, isScalar, LineCounter, parseDocument, type ParsedNode, type Scalar as YamlScalar } from 'yaml';
import type { Source } from '../../../shared/model/inventory';
import { badInput, LIMITS, Sealed, Verbatim, type Entry, type Variables } from '../entries';

/** Ansible reads YAML 1.1. Fractions, dates and padded numbers stay text here, so that no digit is lost. */
function scalarOf(node: YamlScalar, source: Source | null): Entry['value'] {
  const text = String(node.value ?? '');
  if (node.tag === '!vault' || node.tag === '!vault-encrypted') return new Sealed(text, source);
  if (node.tag === '!unsafe') return new Verbatim(text);
  if (node.type !== 'PLAIN' || node.tag?.endsWith(':str')) return text;
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  return /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

/** Reads YAML or JSON. `file` is null for text from the command line. */
export function parseYaml(text: string, file: string | null): Entry {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter });
  const at = (offset: number): Source | null =>
    file === null ? null : { file, line: lineCounter.linePos(offset).line };
  const [error] = document.errors;
  if (error) throw badInput(at(error.pos[0]), `this is not valid YAML. ${error.message}.`, 'Correct that line.');

  const anchors = new Map<string, { value: Entry['value']; size: number }>();
  let size = 0;

  function convert(node: ParsedNode | null, source: Source | null, depth: number): Entry['value'] {
    if (node === null) return null;
    if (++size > LIMITS.values || depth > LIMITS.depth) {
      throw badInput(
        source,
        'values nest or repeat far beyond any real inventory.',
        'Check that it is the right file.',
      );
    }
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) throw badInput(source, 'an alias has no anchor before it.', 'Quote a value that starts with *.');
      size += anchor.size;
      return anchor.value;
    }
    const before = size;
    const value = isScalar(node)
      ? scalarOf(node, source)
      : isMap(node)
        ? mappingOf(node.items, depth)
        : node.items.map((item) => entryOf(item, item.range[0], depth));
    if (node.anchor) anchors.set(node.anchor, { value, size: size - before });
    return value;
  }

  function entryOf(node: ParsedNode | null, offset: number, depth: number): Entry {
    const source = at(offset);
    return { value: convert(node, source, depth + 1), source };
  }

  function mappingOf(pairs: { key: ParsedNode; value: ParsedNode | null }[], depth: number): Entry['value'] {
    const mapping: Variables = new Map();
    for (const { key, value } of pairs) {
      const entry = entryOf(value, key.range[0], depth);
      const name = isScalar(key) ? String(key.value) : '';
      if (!name) throw badInput(entry.source, 'a key is not a name.', 'Quote a value that starts with {{.');
      if (name === '<<') merge(mapping, entry);
      else mapping.set(name, entry);
    }
    return mapping;
  }

  return entryOf(document.contents, document.contents?.range[0] ?? 0, 0);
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
