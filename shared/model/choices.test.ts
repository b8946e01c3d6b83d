import { expect, test } from 'vitest';
import { formatPlace, parsePlace } from './choices';

test.each([
  ['local:C:\\etcd.db', null, 'C:\\etcd.db'],
  ['n1:/backups/03:07.db', 'n1', '/backups/03:07.db'],
  ['[2001:db8::1]:/etcd.db', '2001:db8::1', '/etcd.db'],
])('%s is a place, and is written the same again', (text, host, path) => {
  expect(parsePlace(text)).toEqual({ host, path });
  expect(formatPlace({ host, path })).toBe(text);
});

test.each(['etcd.db', '/backups/03:07.db', 'C:\\etcd.db', 'n1:'])('%s names no machine', (text) => {
  expect(() => parsePlace(text)).toThrow('does not say which machine');
});
