import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planRecovery } from '../planner/plan';
import { renderDiagnosis } from '../report';
import { aHost, anUnreachableHost } from '../testing/scenario';
import { assessSurvey, aSurvey, type Condition } from '../testing/survey';
import { verdictOf } from './verdict';

const THREE = { n1: 'up', n2: 'up', n3: 'up' } as const;
const gap = (what: string) => ({ what, why: 'It did not end in time.' });
const without = (what: string, fields) => (host) => ({
  ...host,
  etcd: host.etcd.map((etcd) => ({ ...etcd, ...fields(etcd) })),
  unknown: [...host.unknown, gap(what)],
});
const unread = (etcd) => ({
  membership: null,
  disk: { ...etcd.disk, state: 'unread', lastEntry: null, revision: null },
});

/** What the survey leaves of a host when one check fails. */
const LOSSES = {
  login: ({ name }) => anUnreachableHost(name),
  system: ({ name }) => aHost(name, { unknown: [gap('the system')] }),
  status: without("etcd's status", () => ({ status: null, quorumProved: false })),
  peers: without("etcd's peers", () => ({ peers: [] })),
  files: without("etcd's files", () => ({ certificateFiles: [], log: [] })),
  data: without("etcd's data", unread),
  future: without('something that a later release reads', () => ({})),
};

const condition = fc.constantFrom<Condition>('up', 'up', 'up', 'up', 'stopped', 'wiped', 'damaged', 'unreachable');
const loss = fc.tuple(fc.nat(2), fc.constantFrom(...Object.keys(LOSSES)));

test('no cluster is healthy once any evidence about a member is missing', () => {
  const conditions = fc.record({ n1: condition, n2: condition, n3: condition }, { noNullPrototype: true });
  fc.assert(
    fc.property(conditions, fc.array(loss, { minLength: 1, maxLength: 4 }), (states, losses) => {
      const hosts = aSurvey(states);
      for (const [at, kind] of losses) if (hosts[at].system) hosts[at] = LOSSES[kind](hosts[at]);
      const seen = assessSurvey(hosts);
      expect(verdictOf(seen)).not.toBe('healthy');
      expect(seen.headline).not.toContain('is healthy');
      const plan = planRecovery(seen, { gone: [] });
      expect(plan.steps.length + plan.refusals.length + plan.decisions.length).toBeGreaterThan(0);
      const unknown = seen.clusters[0].members.filter(({ state }) => state === 'unknown').map(({ host }) => host);
      expect(plan.steps.filter(({ host }) => host && unknown.includes(host))).toEqual([]);
    }),
    { seed: 10, numRuns: 200 },
  );
});

test('a failed look never passes for a fault of a healthy cluster', () => {
  for (const kind of ['system', 'status', 'peers', 'files', 'future']) {
    const seen = assessSurvey(aSurvey(THREE).map(LOSSES[kind]));
    expect([kind, verdictOf(seen), ...seen.states.map(({ state }) => state)]).toEqual([
      kind,
      ...Array(4).fill('unknown'),
    ]);
    expect(seen.headline).toContain('It did not end in time.');
    expect(renderDiagnosis(seen, 'md')).not.toMatch(/Healthy|Nothing is wrong/);
  }
});

test.each([
  ['backups', 2 ** 24, 'healthy'],
  ["the hash of etcd's data", 2 ** 30, 'healthy'],
  ["the hash of etcd's data", 2 ** 24, 'unknown'],
])('without %s, a cluster of %d bytes is %s', (what, dbBytesInUse, verdict) => {
  const hosts = aSurvey(THREE).map(without(what, ({ status }) => ({ status: { ...status, dbBytesInUse } })));
  expect(verdictOf(assessSurvey(hosts))).toBe(verdict);
});

test('members that ask for a login are unknown, and have not lost their quorum', () => {
  const hosts = aSurvey(THREE);
  for (const { etcd } of hosts) Object.assign(etcd[0], { authEnabled: true, quorumProved: false, status: null });
  const seen = assessSurvey(hosts);
  const [{ quorum, members }] = seen.clusters;
  const states = [...members, ...seen.states].map(({ state }) => state);
  expect(new Set([verdictOf(seen), quorum, ...states])).toEqual(new Set(['unknown']));
  expect(seen.findings.map(({ id }) => id)).toEqual(['auth-enabled']);
});

test.each(['system', 'data'])('a member without its %s is not rebuilt over, even if it is declared gone', (kind) => {
  const hosts = aSurvey({ n1: 'stopped', n2: 'stopped', n3: 'unreachable' });
  hosts[1] = LOSSES[kind](hosts[1]);
  const gone = ['n2', 'n3'].map((host) => ({ host, replacement: null }));
  const { refusals } = planRecovery(assessSurvey(hosts), { gone, confirmOff: true });
  expect(refusals).toEqual([expect.stringContaining('n2 answers, but could not be read')]);
});

test('a cluster of one is healthy, unless its files or its log tell of others', () => {
  const verdictWith = (fields) => {
    const hosts = aSurvey({ n1: 'up' });
    Object.assign(hosts[0].etcd[0], fields);
    return verdictOf(assessSurvey(hosts));
  };
  const { certificateFiles, settings } = aSurvey(THREE)[0].etcd[0];
  const mismatch = (ts: string) => [JSON.stringify({ ts, msg: 'request cluster ID mismatch' })];
  const signs = [{ certificateFiles }, { settings }, { log: mismatch('2026-03-14T03:06:59.1Z') }];
  expect(signs.map(verdictWith)).toEqual(['unknown', 'unknown', 'unknown']);
  expect([{}, { log: mismatch('2026-03-14T02:00:00.1Z') }].map(verdictWith)).toEqual(['healthy', 'healthy']);

  const failingToJoin = aSurvey({ n1: 'up', n2: 'wiped', n3: 'wiped' }).slice(1);
  for (const { etcd } of failingToJoin) etcd[0].process = 'crashing';
  expect(verdictOf(assessSurvey([...aSurvey({ n1: 'up' }), ...failingToJoin]))).toBe('unknown');
});
