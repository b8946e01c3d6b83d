import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinParts, PART_CHARACTERS, toParts } from './wire';

function received(parts: string[]) {
  const messages: unknown[] = [];
  parts.forEach(joinParts((message) => messages.push(message)));
  return messages;
}

test('any messages arrive as JSON would carry them', () => {
  const long = fc.constantFrom(0.4, 1.1).map((share) => 'x'.repeat(share * PART_CHARACTERS));
  const key = fc.constantFrom('a', 'b', '0', 'path', '__proto__');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(long, fc.constant(undefined), fc.jsonValue({ maxDepth: 1 })),
      fc.array(tie('value'), { maxLength: 4 }),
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
  expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(2 * PART_CHARACTERS);
  expect(parts.length).toBeLessThan(50);
  expect(received(parts)).toEqual([message]);
});

test('a message that was cut short is dropped, and the next is whole', () => {
  const message = { lines: Array(3).fill('x'.repeat(PART_CHARACTERS)) };
  expect(received([...toParts(message).slice(0, -1), ...toParts({ next: 1 })])).toEqual([{ next: 1 }]);
});
