import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, expect, test } from 'vitest';
import { HostKeyChecker, UnknownKey } from './host-keys';
import { knownHostsLine } from './known-hosts';
import { Prompts } from './prompts';

const folder = mkdtempSync(join(tmpdir(), 'trust-'));
const file = join(folder, 'known_hosts');
afterAll(() => rmSync(folder, { recursive: true }));

const aKey = (fill) => Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${fill.repeat(32)}`).toString('base64');
const [KEY, OTHER] = [aKey('a'), aKey('b')];
const aRoute = (more = {}) => ({
  name: 'n1',
  hostname: 'Node1',
  port: 22,
  hostKeyAlias: null,
  knownHostsFiles: [file],
  ...more,
});
const aChecker = () => new HostKeyChecker(new Prompts(async () => 'yes'), pLimit(1), false);

function verdict(hostKeys, route, key = KEY) {
  try {
    hostKeys.verify(route, key);
    return 'known';
  } catch (error) {
    return error instanceof UnknownKey ? 'new' : /changed|revoked/.exec(error.message)[0];
  }
}

test.each([
  [`other,node1 ssh-ed25519 ${KEY} a comment`, 22, 'known'],
  [`\uFEFFNODE1\tssh-ed25519  ${KEY}\r\n`, 22, 'known'],
  [`nonsense\n\n  node? ssh-ed25519 ${KEY}`, 22, 'known'],
  [knownHostsLine('[node1]:2', KEY, true), 2, 'known'],
  [`node1 ssh-ed25519 ${OTHER}\nnode1 ssh-ed25519 ${KEY}`, 22, 'known'],
  [`node1 ssh-ed25519 ${KEY}`, 2, 'known'],
  [`node1 ssh-ed25519 ${OTHER}`, 2, 'new'],
  [`node1 ssh-ed25519 ${KEY}\n[node1]:2 ssh-ed25519 ${OTHER}`, 2, 'changed'],
  [`node10 ssh-ed25519 ${KEY}\n#node1 ssh-ed25519 ${KEY}`, 22, 'new'],
  [`node*,!node1 ssh-ed25519 ${KEY}`, 22, 'new'],
  [`@cert-authority * ssh-ed25519 ${KEY}`, 22, 'new'],
  [knownHostsLine('node1', OTHER, true), 22, 'changed'],
  [`[node1]:2 ssh-ed25519 ${KEY}\n@revoked node1 ssh-ed25519 ${KEY}`, 2, 'revoked'],
])('%j on port %d: %s', (text, port, expected) => {
  writeFileSync(file, text);
  expect(verdict(aChecker(), aRoute({ port }))).toBe(expected);
});

test.each([file, devNull])('the first key that is accepted into %s stands', async (into) => {
  writeFileSync(file, '');
  const [hostKeys, route] = [aChecker(), aRoute({ knownHostsFiles: [into] })];
  await Promise.all([hostKeys.confirm(route, KEY), hostKeys.confirm(route, OTHER)]);
  expect([verdict(hostKeys, route), verdict(hostKeys, route, OTHER)]).toEqual(['known', 'changed']);
  expect(readFileSync(file, 'utf8')).toBe(into === file ? `node1 ssh-ed25519 ${KEY}\n` : '');
});
