/**
 * Long lists travel to the page in slices, ahead of the message that holds them. Receiving and parsing 5,000 hosts or a
 * long journal in one go would stall it.
 */

export const SLICE_ITEMS = 500;

/** The key of what stands in a message for a list that went ahead. Its value is the list's number. */
const STAND_IN = '\0list';

type Part = { list: number; start: number; items: unknown[] } | { message: unknown };

export function toParts(message: object): string[] {
  const parts: string[] = [];
  let lists = 0;
  const sendAhead = (_key: string, value: unknown): unknown => {
    if (!Array.isArray(value) || value.length <= SLICE_ITEMS) return value;
    const list = lists++;
    for (let start = 0; start < value.length; start += SLICE_ITEMS) {
      add({ list, start, items: value.slice(start, start + SLICE_ITEMS) });
    }
    return { [STAND_IN]: list };
  };
  const add = (part: Part): void => void parts.push(JSON.stringify(part, sendAhead));
  add({ message });
  return parts;
}

/** Gives a function that takes parts in order, and delivers each message once it is whole. */
export function joinParts(deliver: (message: unknown) => void): (part: string) => void {
  let lists: unknown[][] = [];
  const putBack = (_key: string, value: { [STAND_IN]?: unknown } | null): unknown =>
    typeof value?.[STAND_IN] === 'number' ? lists[value[STAND_IN]] : value;
  return (text) => {
    // A reviver makes parsing several times slower, and few parts need it.
    const part = JSON.parse(text, text.includes(JSON.stringify(STAND_IN)) ? putBack : undefined) as Part;
    if ('message' in part) {
      lists = [];
      return deliver(part.message);
    }
    // Starting afresh also drops what a lost connection cut short.
    if (part.start === 0) lists[part.list] = [];
    lists[part.list]?.push(...part.items);
  };
}
