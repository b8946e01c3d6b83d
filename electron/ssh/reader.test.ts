import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EndOfStream, MarkerReader } from './reader';
import { encode } from './protocol';

test('markers are found wherever the stream is cut into chunks', async () => {
  const text = fc.string({ unit: fc.constantFrom('~', 'a', 'b', 'x') });
  const property = fc.asyncProperty(fc.array(text), fc.integer({ min: 1, max: 9 }), async (parts, size) => {
    const whole = parts.map((part) => `${part}~ab`).join('');
    const chunks = whole.match(new RegExp(`.{1,${size}}`, 'g')) ?? [];
    const reader = new MarkerReader(Readable.from(chunks.map((chunk) => Buffer.from(chunk))));
    for (const part of whole.split('~ab').slice(0, -1)) expect(await reader.text('~ab', 100)).toBe(part);
    await expect(reader.text('~ab', 100)).rejects.toBeInstanceOf(EndOfStream);
  });
  await fc.assert(property, { seed: 1 });
});

test('a shell decodes any bytes from one printable line', () => {
  const property = fc.property(fc.uint8Array({ minLength: 500, maxLength: 1000 }), (bytes) => {
    expect(encode(bytes)).toMatch(/^[ -~]*$/);
    const input = `${encode(bytes)}\n`;
    expect(execFileSync('sh', ['-c', 'IFS= read -r line; printf %b "$line"'], { input })).toEqual(Buffer.from(bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
