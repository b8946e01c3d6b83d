import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recognise } from '..';
import { configFile, settingsInYaml } from './config-file';
import { ownCertificates, renamePaths } from './pki';

const TEXT = `# Written by hand.
name: 'n1' # this host
data-dir: /srv/etcd
wal-dir:
election-timeout: 2000
cert-file: /ignored/by/etcd.crt
auth-token: jwt,priv-key=secret
log-outputs: [stderr]
client-transport-security:
  cert-file: /pki/n1.crt
  key-file: /pki/n1.key
peer-transport-security:
  cert-file: /pki/peer-n1.crt
force-new-cluster: false
`;
const SETTINGS = {
  ...{ name: 'n1', 'data-dir': '/srv/etcd', 'election-timeout': '2000', 'force-new-cluster': 'false' },
  ...{ 'cert-file': '/pki/n1.crt', 'key-file': '/pki/n1.key', 'peer-cert-file': '/pki/peer-n1.crt' },
};
const launch = { supervisor: 'systemd', cluster: 'main', user: 'root', environment: { name: 'ignored' }, files: [] };
const read = (text, fields = {}) =>
  recognise({
    ...launch,
    flags: { 'config-file': '/etc/etcd.yml' },
    read: async () => text,
    version: async () => 'etcd Version: 3.5.16',
    ...fields,
  });

test.each([
  TEXT,
  `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`,
  `---\n\n${TEXT.replace('data-dir', 'Data-Dir')}`,
  `data-dir: /old\n${TEXT}`,
  TEXT.replace('false', 'no'),
])('reads the file as etcd does, and keeps no secret', async (text) => {
  expect(await read(text)).toEqual({ distribution: 'plain', configFile: '/etc/etcd.yml', settings: SETTINGS });
});

test.each([
  [TEXT, { user: 'etcd' }, 'the user etcd'],
  [TEXT.replace('/srv/etcd', 'etcd-data'), {}, 'relative path'],
  [TEXT.replace('data-dir: /srv/etcd', ''), {}, 'no data-dir'],
  [`${TEXT}enable-grpc-gateway: false\n`, {}, 'enable-grpc-gateway'],
  [TEXT, { version: async () => 'etcd Version: 3.4.23' }, 'enable-grpc-gateway'],
  [TEXT.replace('key-file: /pki/n1.key', 'auto-tls: true'), {}, 'auto-tls'],
])('names what it cannot drive', async (text, fields, words) => {
  expect(await read(text, fields)).toContain(words);
});

test('names the line of a file that does not parse, and does not quote it', async () => {
  await expect(read('name: n1\nauth-token: [secret\n')).rejects.toThrow(/^(?!.*secret).*at line \d/);
});

test('an edit keeps comments, types and all other settings', () => {
  const edited = configFile.edit(TEXT, { ...SETTINGS, name: 'n4', 'peer-cert-file': '/p', 'initial-cluster': 'a=b' });
  expect(edited).toBe(`${TEXT.replace("'n1'", "'n4'").replace('/pki/peer-n1.crt', '/p')}initial-cluster: a=b\n`);
});

test('reads back what it wrote, and a second edit changes nothing', () => {
  const value = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('yes', '0x10', '1e3', '~', '2001-01-01'));
  const changes = fc.dictionary(
    fc.constantFrom('name', 'wal-dir', 'peer-key-file', 'initial-cluster'),
    fc.option(value),
  );
  const property = fc.property(changes, (wanted) => {
    const edited = configFile.edit(TEXT, wanted);
    for (const [setting, value] of Object.entries(wanted)) expect(settingsInYaml(edited)[setting] ?? null).toBe(value);
    expect(configFile.edit(edited, wanted)).toBe(edited);
  });
  fc.assert(property, { seed: 5 });
});

test('refuses an edit that an alias would carry to another setting', () => {
  const text = 'listen-peer-urls: &url http://a\ninitial-advertise-peer-urls: *url\n';
  expect(() => configFile.edit(text, { 'listen-peer-urls': 'http://b' })).toThrow('cannot be edited alone');
  const both = { 'listen-peer-urls': 'http://b', 'initial-advertise-peer-urls': 'http://b' };
  expect(settingsInYaml(configFile.edit(text, both))).toEqual(both);
});

test.each(['true', 'True', 'yes', 'on'])('takes out force-new-cluster: %s', (value) => {
  expect(configFile.withoutForceFlag(TEXT.replace('false', value))).toBe(TEXT.replace(/force.*\n/, ''));
  expect(configFile.withoutForceFlag(TEXT)).toBe(TEXT);
});

test("renames only the donor's own files, and only its whole name", () => {
  const donor = { host: 'n1', settings: { ...SETTINGS, 'peer-key-file': '/n1/n10.key' } };
  expect(renamePaths('/pki/peer-n1.crt "/pki/n1.key" /n1/n10.key /srv/n1', donor, { host: 'n4', name: 'n4' })).toBe(
    '/pki/peer-n4.crt "/pki/n4.key" /n1/n10.key /srv/n1',
  );
});

test('JSON stays JSON, and CRLF stays CRLF', () => {
  expect(JSON.parse(configFile.edit('{"name": "a", "max-wals": 5}', { name: 'b' }))).toEqual({
    name: 'b',
    'max-wals': 5,
  });
  expect(configFile.edit('# c\r\nname: a\r\n', { name: 'b' })).toBe('# c\r\nname: b\r\n');
});

test.each([
  [{ 'key-file': '/pki/n1.crt' }, {}, 'holds the key too'],
  [{}, { path: '/pki/intermediate.crt' }, 'An intermediate authority'],
  [{}, { keyFile: undefined }, 'No member has the key'],
])('issues no certificate that could not work', (changed, ca, words) => {
  const settings = {
    'cert-file': '/pki/n1.crt',
    'key-file': '/pki/n1.key',
    'trusted-ca-file': '/pki/ca.crt',
    ...changed,
  };
  const certificates = [
    { path: '/pki/n1.crt', signedBy: 'ca', subject: 'CN=n1', names: [] },
    { path: '/pki/ca.crt', keyDigest: 'ca', keyFile: '/pki/ca.key', ...ca },
  ];
  const issued = ownCertificates({ host: 'n1', settings }, { certificates }, { host: 'n4', settings });
  expect(issued).toEqual({ refusal: expect.stringContaining(words) });
});
