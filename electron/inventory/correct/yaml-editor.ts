import { diffArrays } from 'diff';
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  Pair,
  parseDocument,
  Scalar,
  visit,
  YAMLMap,
  type Document,
  type Node,
} from 'yaml';
import { splitLines } from '../files';
import { expandPattern } from '../parse/patterns';
import { cannotCorrect, isBareWord, lineEndOf, type Editor, type NewValue } from './editor';

/** A key with its value, and the mapping that holds it. */
interface Slot {
  owner: YAMLMap;
  pair: Pair;
}

const keyOf = (pair: Pair): string => String(isScalar(pair.key) ? pair.key.value : pair.key);
const hasVariables = ({ pair }: Slot): boolean =>
  isAlias(pair.value) || (isMap(pair.value) && pair.value.items.length > 0);

function word(text: string): Scalar {
  return Object.assign(new Scalar(text), { type: isBareWord(text) ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE });
}

/** Printing tidies the spaces within lines. Lines that changed in no other way get their own back. */
function restoreSpacing(original: string, printed: string): string[] {
  const shape = (line: string): string => line.trimEnd().replace(/(?<=\S)\s+/g, '');
  const [before, after] = [splitLines(original), splitLines(printed)];
  let [old, fresh] = [0, 0];
  const changes = diffArrays(before.map(shape), after.map(shape), { maxEditLength: 2000 });
  return (
    changes?.flatMap(({ added, removed, count }) => {
      if (!added) old += count;
      if (!removed) fresh += count;
      return removed ? [] : added ? after.slice(fresh - count, fresh) : before.slice(old - count, old);
    }) ?? after
  );
}

/** Edits a YAML or JSON inventory, or a file of variables. */
export class YamlEditor implements Editor {
  private readonly lineCounter = new LineCounter();
  private readonly document: Document;
  private readonly isJson: boolean;
  private readonly unedited: string;

  constructor(
    private readonly original: string,
    private readonly file: string,
  ) {
    this.isJson = /^\s*\{\s*"/.test(original);
    // Unless it is JSON, every value stays text, and so is written back as it was.
    const schema = this.isJson ? {} : { schema: 'failsafe', customTags: ['null' as const] };
    this.document = parseDocument(original, { ...schema, uniqueKeys: false, lineCounter: this.lineCounter });
    const [error] = this.document.errors;
    if (error)
      throw cannotCorrect(file, `line ${error.linePos?.[0].line ?? 1} is not indented as strict YAML requires`);
    this.unedited = this.print();
  }

  lists(host: string, group?: string): boolean {
    return this.listings(host, group).length > 0;
  }

  declares(group: string): boolean {
    return this.parts('hosts', group).length > 0;
  }

  remove(host: string): void {
    for (const slot of this.ownSlots(host)) this.drop(slot);
  }

  empty(group: string): void {
    for (const slot of this.parts('hosts', group).flatMap((hosts) => this.slotsIn(hosts))) {
      this.drop(slot);
      if (hasVariables(slot) && !this.lists(keyOf(slot.pair), 'all')) this.hostsOf('all').items.push(slot.pair);
      else if (hasVariables(slot)) this.mergeInto(this.ownSlots(keyOf(slot.pair), 'all'), slot.pair);
    }
    for (const slot of this.parts('children', group).flatMap((children) => this.slotsIn(children))) {
      this.drop(slot);
      if (hasVariables(slot)) this.child(this.group('all'), 'children').items.push(slot.pair);
    }
  }

  append(host: string, group: string): void {
    this.hostsOf(group).items.push(new Pair(word(host), new Scalar(null)));
  }

  putFirst(host: string, group: string): void {
    const [slot] = this.ownSlots(host, group);
    if (slot) this.drop(slot);
    this.hostsOf(group, 0).items.unshift(slot?.pair ?? new Pair(word(host), new Scalar(null)));
  }

  setForHost(host: string, variable: string, value: NewValue): void {
    const slots = this.ownSlots(host);
    const setting = slots.filter(({ pair }) => isMap(pair.value) && pair.value.has(variable));
    const home = slots.find(hasVariables) ?? slots[0];
    for (const { pair } of setting.length > 0 || !home ? setting : [home])
      this.set(this.mapping(pair), variable, value);
  }

  setAt(line: number, variable: string, value: NewValue): void {
    visit(this.document, {
      Map: (_, map) => {
        const offset = (map.items.findLast((pair) => keyOf(pair) === variable)?.key as Node | undefined)?.range?.[0];
        if (offset !== undefined && this.lineCounter.linePos(offset).line === line) this.set(map, variable, value);
      },
    });
  }

  text(): string {
    const printed = this.print();
    return printed === this.unedited
      ? this.original
      : restoreSpacing(this.original, printed).join(lineEndOf(this.original));
  }

  private print(): string {
    const indent = /^([ \t]+)[^\s#-]/m.exec(this.original)?.[1] ?? '  ';
    if (this.isJson) return `${JSON.stringify(this.document.toJS(), null, indent)}\n`;
    const indentSeq = !/^( *)\S.*:\s*\n\1- /m.test(this.original);
    return this.document.toString({ indent: indent.length, indentSeq, lineWidth: 0, nullStr: '' });
  }

  private set(map: YAMLMap, variable: string, value: NewValue): void {
    const node = Array.isArray(value)
      ? this.document.createNode(value.map(word))
      : typeof value === 'string'
        ? word(value)
        : new Scalar(this.isJson ? value : String(value));
    const pair = map.items.findLast((item) => keyOf(item) === variable);
    if (!pair) return void map.items.push(new Pair(word(variable), node));
    this.detach(pair.value);
    pair.value = Object.assign(node, { comment: isNode(pair.value) ? pair.value.comment : null });
  }

  private mergeInto(slots: Slot[], from: Pair): void {
    for (const { pair } of slots) this.mapping(pair).items.push(...this.mapping(from).items);
  }

  /** Every place where a group is described, at any depth. */
  private groups(within = new Pair(null, this.document.contents) as Pair): Pair[] {
    return this.slotsIn(within).flatMap(({ pair }) => [
      pair,
      ...this.named(pair, 'children').flatMap((children) => this.groups(children)),
    ]);
  }

  private named(parent: Pair, name: string): Pair[] {
    return this.slotsIn(parent).flatMap(({ pair }) => (keyOf(pair).toLowerCase() === name ? pair : []));
  }

  private parts(part: 'hosts' | 'children', group?: string): Pair[] {
    return this.groups().flatMap((pair) =>
      group === undefined || keyOf(pair) === group ? this.named(pair, part) : [],
    );
  }

  /** Groups that share a list through an alias get a copy each, so that they can change apart. */
  private slotsIn(parent: Pair): Slot[] {
    if (isSeq(parent.value)) throw cannotCorrect(this.file, 'it is the output of another program');
    if (!isMap(parent.value) && !isAlias(parent.value)) return [];
    const owner = isMap(parent.value) && !parent.value.anchor ? parent.value : this.mapping(parent);
    return owner.items.flatMap((pair) => {
      if (keyOf(pair) !== '<<') return { owner, pair };
      if (!isSeq(pair.value)) return this.slotsIn(pair);
      const merged = pair.value.items.map((item) => new Pair(null, item));
      const slots = merged.flatMap((item) => this.slotsIn(item));
      pair.value.items = merged.map((item) => item.value);
      return slots;
    });
  }

  private listings(host: string, group?: string): Slot[] {
    const slots = this.parts('hosts', group).flatMap((hosts) => this.slotsIn(hosts));
    return slots.filter(
      ({ pair }) =>
        (keyOf(pair).includes(host) || keyOf(pair).includes('[')) &&
        expandPattern(keyOf(pair), null).names.includes(host),
    );
  }

  private ownSlots(host: string, group?: string): Slot[] {
    for (const { owner, pair } of this.listings(host, group)) {
      const { names, port } = expandPattern(keyOf(pair), null);
      if (names.length === 1) continue;
      this.detach(pair.value);
      const singles = names.map(
        (name) => new Pair(word(port ? `${name}:${port}` : name), isNode(pair.value) ? pair.value.clone() : null),
      );
      if (singles[0] && isNode(pair.key)) singles[0].key.commentBefore = pair.key.commentBefore;
      owner.items = owner.items.flatMap((other) => (other === pair ? singles : other));
    }
    return this.listings(host, group);
  }

  private group(name: string): Pair {
    return (
      this.groups().find((pair) => keyOf(pair) === name) ?? this.addKey(new Pair(null, this.document.contents), name)
    );
  }

  private child(parent: Pair, name: string): YAMLMap {
    return this.mapping(this.named(parent, name)[0] ?? this.addKey(parent, name));
  }

  private addKey(parent: Pair, name: string): Pair {
    const pair = new Pair(word(name), null);
    this.mapping(parent).items.push(pair);
    return pair;
  }

  private hostsOf(group: string, index = -1): YAMLMap {
    const hosts = this.parts('hosts', group).at(index);
    return hosts ? this.mapping(hosts) : this.child(this.group(group), 'hosts');
  }

  /** The value as a mapping that nothing else shares. */
  private mapping(pair: Pair): YAMLMap {
    this.detach(isAlias(pair.value) ? pair.value.resolve(this.document) : pair.value, pair);
    if (isMap(pair.value)) return pair.value;
    const map = new YAMLMap();
    if (isScalar(pair.value) && pair.value.value)
      map.items.push(new Pair(word(String(pair.value.value)), new Scalar(null)));
    map.commentBefore = isNode(pair.value) ? pair.value.comment : null;
    return (pair.value = map);
  }

  private drop({ owner, pair }: Slot): void {
    this.detach(isAlias(pair.value) ? pair.value.resolve(this.document) : pair.value, pair);
    const [, next] = owner.items.slice(owner.items.indexOf(pair));
    // A comment above a host may be about those below it too.
    if (isNode(pair.key) && pair.key.commentBefore && isNode(next?.key)) {
      next.key.commentBefore = [pair.key.commentBefore, next.key.commentBefore].filter(Boolean).join('\n');
      pair.key.commentBefore = null;
    }
    owner.items = owner.items.filter((item) => item !== pair);
  }

  /** Replaces each alias that points into this node with a copy, so that the node can change or go. */
  private detach(node: unknown, holder?: Pair): void {
    const anchored: Node[] = [];
    if (isNode(node)) visit(node, { Value: (_, inner) => void (inner.anchor && anchored.push(inner)) });
    if (anchored.length === 0) return;
    const copies = new Map<unknown, Node>();
    visit(this.document, { Alias: (_, alias) => void copies.set(alias, alias.resolve(this.document) as Node) });
    for (const inner of anchored) delete inner.anchor;
    const copyOf = (alias: unknown): Node | undefined =>
      anchored.find((inner) => inner === copies.get(alias))?.clone() as Node | undefined;
    if (holder) holder.value = copyOf(holder.value) ?? holder.value;
    visit(this.document, { Alias: (_, alias) => copyOf(alias) });
  }
}
