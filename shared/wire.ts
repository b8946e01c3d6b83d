/**
 * Messages to the page travel in parts, because parsing 5,000 hosts or a long journal in one go would stall it.
 * A message's long lists are left empty, and later parts fill them.
 */

/** Roughly. A single longer string is not cut. */
export const PART_CHARACTERS = 100_000;

type Path = (string | number)[];

/** More items for the list at `path`. The empty path is a list that holds only the message. */
interface Part {
  path: Path;
  items: unknown[];
  isLast?: true;
}

/** About the length of its JSON. Counting stops once it is too long for a part. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 4;
  let size = 2;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    size += 12 + sizeOf(member);
    if (size > PART_CHARACTERS) break;
  }
  return size;
}

export function toParts(message: object): string[] {
  const lists: Part[] = [{ path: [], items: [message] }];
  const hollow = (value: unknown, path: Path): unknown => {
    if (typeof value === 'string' || sizeOf(value) <= PART_CHARACTERS) return value;
    if (Array.isArray(value)) {
      lists.push({ path, items: value });
      return [];
    }
    const members = Object.entries(value as object);
    return Object.fromEntries(members.map(([key, member]) => [key, hollow(member, [...path, key])]));
  };

  const parts: Part[] = [];
  for (const { path, items } of lists) {
    let room = -1;
    for (const [index, item] of items.entries()) {
      const size = sizeOf(item);
      if (size > room) {
        parts.push({ path, items: [] });
        room = PART_CHARACTERS;
      }
      parts.at(-1)?.items.push(size > PART_CHARACTERS ? hollow(item, [...path, index]) : item);
      room -= size + 1;
    }
  }
  return parts.map((part, index) => JSON.stringify(index === parts.length - 1 ? { ...part, isLast: true } : part));
}

/** Gives a function that takes parts in order, and delivers each message once it is whole. */
export function joinParts(deliver: (message: unknown) => void): (part: string) => void {
  let root: unknown[] = [];
  return (text) => {
    const { path, items, isLast } = JSON.parse(text) as Part;
    // This also drops a message that a lost connection cut short.
    if (path.length === 0) root = [];
    const list = path.reduce<unknown>((parent, key) => (parent as Record<string, unknown>)[key], root) as unknown[];
    for (const item of items) list.push(item);
    if (isLast) deliver(root.pop());
  };
}
