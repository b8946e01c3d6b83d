import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { redact } from './redact';

const CANARY = 'hush';
const SEEDED = { seed: 20270102, numRuns: 150 };

const zap = (msg, fields = {}, level = 'info') =>
  JSON.stringify({ level, ts: '2027-01-02T03:04:05.678Z', caller: 'etcdmain/etcd.go:73', msg, ...fields });
const capnslog = (message, level = 'I', from = 'etcdserver') =>
  `2027-01-02 03:04:05.678901 ${level} | ${from}: ${message}`;
const klog = (message) => `E0102 03:04:05.678901    1234 manager.go:12] ${message}`;
const quoted = JSON.stringify;
const put = (value) => `header:<ID:1 > put:<key:"/registry/secrets/a" value:${quoted(value)} > `;

const IN_JSON = [
  (value) => zap('recognized and used environment variable', { 'variable-name': 'ETCD_A', 'variable-value': value }),
  (value) => zap('unrecognized environment variable', { 'environment-variable': `ETCD_A=${value}` }),
  (value) => zap('Running: ', { args: ['etcd', '--any', value] }),
  (value) => zap('starting an etcd server', { 'initial-cluster-token': value, 'discovery-url': value }),
  (value) => zap('applyEntryNormal', { raftReq: put(value) }, 'debug'),
  (value) => zap('apply request took too long', { request: put(value), response: value, size: 4 }, 'warn'),
  (value) => zap('a message of a later etcd', { unheard: { of: [value] }, last: 'field' }),
  (value) =>
    zap('failed to verify flags', { error: `invalid value ${quoted(value)} for ETCD_A: bad ${quoted(value)}` }),
];
const IN_PROSE = [
  (value) => capnslog(`recognized and used environment variable ETCD_A=${value}`, 'I', 'pkg/flags'),
  (value) => capnslog(`unrecognized environment variable ETCD_A=${value}`, 'W', 'pkg/flags'),
  (value) => capnslog(`request ${quoted(put(value))} with result ${quoted(value)} took too long`, 'W'),
  (value) => capnslog(`anything at all ${quoted(value)}`, 'D'),
  (value) => capnslog(`invalid auth token: ${quoted(value)}`, 'W', 'auth'),
  (value) => `recognized and used environment variable ETCD_A=${value}`,
  (value) => `read-only range request ${quoted(put(value))} with result ${quoted(value)} took too long`,
  (value) => `start time = now, request content = ${put(value)}`,
  (value) => klog(`container &Container{Name:a,Env:[]EnvVar{EnvVar{Name:A,Value:${quoted(value)}`),
];

const noise = fc.string({ unit: fc.constantFrom(...'"\\{}[],:= \n\t\'aZ9é', '"}', '","', '{"level":"info",') });
const secret = fc.tuple(noise, noise).map(([before, after]) => `${CANARY}${before}${CANARY}${after}${CANARY}`);
const recordOf = (forms) => fc.tuple(fc.constantFrom(...forms), secret).map(([form, value]) => form(value));
// A value of etcd 3.4 that goes on with a log record of its own cannot be told from one.
const record = recordOf([...IN_JSON, ...IN_PROSE]).filter((text) => !/\n.*\{["}]/s.test(text));
const log = fc.array(fc.oneof(record, fc.constant(capnslog('harmless'))), { minLength: 1, maxLength: 5 });

describe('a secret in a log', () => {
  test('goes, in a log and in an error that quotes one', () =>
    fc.assert(
      fc.property(log, fc.constantFrom('\n', ' '), (records, separator) => {
        const clean = redact(`On n1: ${records.join(separator)}`);
        expect(clean).not.toContain(CANARY);
        expect(redact(clean)).toBe(clean);
      }),
      SEEDED,
    ));

  test('goes when the end of its line was cut off', () =>
    fc.assert(
      fc.property(record, fc.nat(), (line, at) => {
        expect(redact(line.slice(0, at % line.length))).not.toContain(CANARY);
      }),
      SEEDED,
    ));

  test('goes when the start of its line was cut off', () =>
    fc.assert(
      fc.property(recordOf(IN_JSON), fc.nat(), (line, at) => {
        const clean = redact(`${line.slice(at % line.length)}\n${zap('next')}`);
        expect(clean).not.toContain(CANARY);
        expect(clean).toContain(zap('next'));
      }),
      SEEDED,
    ));

  test.each([0, 1, 3])('goes when a runtime broke its line up, and %d pieces are missing', (missing) => {
    const pieces = zap('applyEntryNormal', { raftReq: put(`${CANARY} `.repeat(12_000)) }).match(/.{1,16384}/g);
    const clean = redact([...pieces.slice(missing), 'panic: the cause'].join('\n'));
    expect([clean.includes(CANARY), clean.endsWith('panic: the cause')]).toEqual([false, true]);
  });

  test('goes when a variable holds several lines of JSON', () => {
    const start = 'unrecognized environment variable ETCD_A=';
    expect(redact(`${start}{\n"a":"b"}\n${CANARY}`)).toBe(`${start}[secret]`);
  });

  test("goes when the log begins inside a variable's value", () => {
    const next = capnslog('etcd Version: 3.4.23', 'I', 'etcdmain');
    expect(redact(`${CANARY}\n${next}`)).toBe(next);
  });
});

const BODY = `${CANARY}${'Ab1+'.repeat(15)}`;
const KEY = ['-----BEGIN RSA PRIVATE KEY-----', BODY, BODY, `${CANARY}==`, '-----END RSA PRIVATE KEY-----'];

test.each([
  KEY.join('\n'),
  KEY.slice(0, 2).join('\n'),
  KEY.slice(1).join('\n'),
  KEY.slice(1, 3).join(' '),
  JSON.stringify(KEY.join('\n')),
  `2027-01-02T03:04:05Z\tinfo\tflag.go:1\tused\t{"variable-value": "${CANARY}"}`,
  `LS0tLS1CRUdJTiBSU0Eg${CANARY}`,
  `proxyconnect https://ops:p@${CANARY}@proxy.example:3128/ failed`,
  `kubeadm join n1:6443 --token ${CANARY}`,
  `could not use abc123.${CANARY}0123456789ab.`,
  `--certificate-key ${CANARY}`,
  `    tlsBootstrapToken: ${CANARY}`,
  `Authorization: Bearer ${CANARY}${CANARY}`,
  `eyJhbGciOiJSUzI1NiJ9.${CANARY}.${CANARY}`,
  `DB_PASSWORD="a ${CANARY}"`,
  `{"name":"root","password":"${CANARY}"}`,
  `invalid value "${CANARY}" for flag -listen-peer-urls: URL scheme must be http: ${CANARY}`,
  `'${CANARY}' is not a valid flag`,
])('a secret in other text goes: %s', (text) => expect(redact(text)).not.toContain(CANARY));

test("kubeadm's certificate key goes, and a checksum stays", () => {
  const hex = '0123456789abcdef'.repeat(4);
  expect(redact(`Using certificate key:\n${hex}\n${hex}  db`)).toBe(`Using certificate key:\n[secret]\n${hex}  db`);
});

test.each([
  zap('failed to save Raft hard state', { error: 'write /var/lib/etcd/0.tmp: no space left on device' }, 'fatal'),
  zap('request cluster ID mismatch', { 'local-member-cluster-id': 'a1', 'remote-peer-cluster-id': 'b2' }, 'warn'),
  '{"level":"info","msg":"added member","id":18446744073709551615,"added-peer-peer-urls":["https://n1:2380"]}',
  `${capnslog('rejected connection from "n2:1" (error "tls: bad certificate")')}\npanic: tocommit(72) is out of range`,
  klog('"command failed" err="unknown flag: --authorisation-mode"'),
  '{"header":{"revision":"5"},"message":"etcdserver: no leader"}',
  '{"header":{"revision":"5"}}{"deleted":"1"}',
  'On n1: {"code":3, "message":"etcdserver: user name is empty"}',
  "etcd.service: Failed with result 'exit-code'.",
])('evidence stays: %s', (text) => expect(redact(text)).toBe(text));

test('a slow request keeps its timing, and the crash after it', () => {
  const line = (body) => `${capnslog(`request ${body} took too long (1s)`, 'W')}\npanic: the cause`;
  expect(redact(line(quoted(put(CANARY))))).toBe(line('[secret]'));
});

test("etcd 3.4's bare messages stay, around the variables", () => {
  const log = (value) =>
    ['the last crash', `unrecognized environment variable ETCD_A=${value}`, 'etcd Version: 3.4.23', 'name = n1'].join(
      '\n',
    );
  expect(redact(log(`two\nlines`))).toBe(log('[secret]'));
});

test('commands stay as they are', () => {
  const events = readFileSync('assets/sample-run.jsonl', 'utf8').trim().split('\n');
  const commands = [
    ...events.map((line) => JSON.parse(line)).flatMap(({ kind, text }) => (kind === 'command' ? text : [])),
    'etcdutl snapshot restore db --initial-cluster-token=requorum-20270102-031500-9f2c',
    String.raw`kubeadm join | grep -vE '^(\{"level":"warn"|To see the stack trace)' >&2`,
    'token=$1; set -- ${name:+"$name"}',
  ];
  expect(commands.length).toBeGreaterThan(20);
  expect(commands.map(redact)).toEqual(commands);
});

test('time is linear, whatever repeats', () => {
  const units = [
    ...['a', 'A', '1', ' ', '"', '\\', "'", '{', '\n', '"}\n', '"} ', '\t{"', '://', '://a@', 'eyJ', 'eyJ-', 'token '],
    ...['token="', 'password=', '--token ', 'invalid value "', 'request "', 'environment variable ', '${a:-"'],
    ...['{"level":"info",', '{"level":"info","a":1}', '"a":1,', '-----BEGIN PRIVATE KEY-----', capnslog('')],
  ];
  for (const start of ['', capnslog(''), '{"level":"info","msg":"']) {
    for (const unit of units) {
      const before = process.cpuUsage().user;
      redact(start + unit.repeat(150_000 / unit.length));
      expect(process.cpuUsage().user - before, `${start} ${unit}`).toBeLessThan(2e6);
    }
  }
}, 60_000);
