import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinParts, SLICE_ITEMS, toParts } from './wire';

function received(parts: string[]) {
  const messages: unknown[] = [];
  parts.forEach(joinParts((message) => messages.push(message)));
  return messages;
}

test('any messages arrive as JSON would carry them', () => {
  const filler = fc.constantFrom(0, 1, 2.5).map((share) => Array(share * SLICE_ITEMS).fill('x'));
  const key = fc.constantFrom('a', 'b', '0', 'list', '__proto__');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.constant(undefined), fc.jsonValue({ maxDepth: 1 })),
      fc.tuple(filler, fc.array(tie('value'), { maxLength: 4 })).map(([start, end]) => [...start, ...end]),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const property = fc.property(fc.array(fc.record({ value }), { maxLength: 3 }), (messages) => {
    expect(JSON.stringify(received(messages.flatMap(toParts))) === JSON.stringify(messages)).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test('long lists travel in small parts, also inside other lists', () => {
  const hosts = Array.from({ length: 20_000 }, (_, index) => ({ name: `worker-${index}`, roles: ['worker'] }));
  const message = { events: [{ assessment: { hosts, inventory: { hosts } } }, ...hosts] };
  const parts = toParts(message);
  expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(50 * SLICE_ITEMS);
  expect(received(parts)).toEqual([message]);
});

test('a message that was cut short is dropped, and the next is whole', () => {
  const [lost, next] = ['x', 'y'].map((line) => ({ lines: Array(3 * SLICE_ITEMS).fill(line) }));
  expect(received([...toParts(lost).slice(0, -1), ...toParts(next)])).toEqual([next]);
});
