import { expect, test } from 'vitest';
import { canonicalAddress, isIpAddress, isLoopback } from './addresses';

test.each(['192.0.2.1', '::', '2001:DB8::1', '::ffff:192.0.2.1', 'fe80::1%br-0'])('%s is an IP address', (text) => {
  expect(isIpAddress(text)).toBe(true);
});

test.each(['', 'n1', '1', '10.1', '0x7f.1', '010.0.0.1', '192.0.2.256', 'n1:6443'])('%j is no IP address', (text) => {
  expect(isIpAddress(text)).toBe(false);
});

test.each([
  ['2001:0DB8:0:0:0:0:0:1', '2001:db8::1'],
  ['::ffff:192.0.2.1', '::ffff:c000:201'],
  ['::192.0.2.1', '::c000:201'],
  ['N1.Example', 'n1.example'],
])('%s is spelled %s', (text, expected) => {
  expect(canonicalAddress(text)).toBe(expected);
});

test('a name is not loopback for starting with 127', () => {
  expect(['127.0.1.1', '127.example.com'].map(isLoopback)).toEqual([true, false]);
});
