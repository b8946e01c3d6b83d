import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canRun, choicesNeeded } from '../model';
import { planRecovery } from '../planner/plan';
import { secondsIn } from '../testing/scenario';
import { assessSurvey, aSurvey } from '../testing/survey';
import { problemsIn, verdictOf } from './verdict';

const THREE = { n1: 'up', n2: 'up', n3: 'up' } as const;
const GIB = 2 ** 30;

/** A survey, with each host's etcd changed by the function under its name, or under `all`. */
function survey(conditions, changes = {}, lastIndex = {}) {
  const hosts = structuredClone(aSurvey(conditions, lastIndex));
  for (const host of hosts) {
    for (const etcd of host.etcd) {
      etcd.membership &&= structuredClone(etcd.membership);
      for (const change of [changes['all'], changes[host.name]].flat()) change?.(etcd, host);
    }
  }
  return assessSurvey(hosts);
}
const outline = ({ id, hosts, symptoms }) =>
  `${id} ${hosts}${symptoms.length > 0 ? ` (${symptoms.map((one) => one.id).join(' ')})` : ''}`;
const problems = (seen) => problemsIn(seen.findings).map(outline);
const warning = (seen, id) => seen.findings.find((one) => one.id === id && one.severity === 'warning');
const planFor = (seen, choices = {}) => planRecovery(seen, { gone: [], ...choices });
const needed = (plan) => choicesNeeded(plan).map(({ kind }) => kind);
const changes = (plan) =>
  plan.steps.filter((step) => step.changes && step.id !== 'record/open').map(({ id }) => id.replace('etcd/', ''));
function expectOrder(plan, ...ids) {
  const step = (id) => plan.steps.find((one) => one.id === id || one.id === `etcd/${id}`);
  ids.slice(1).forEach((id, at) => {
    const before = new Set<string>(step(id).after);
    for (const earlier of before) for (const next of step(earlier).after) before.add(next);
    expect(before, id).toContain(step(ids[at]).id);
  });
}

const revision = (value) => (etcd) => (etcd.status ? (etcd.status.revision = value) : (etcd.disk.revision = value));
const alone = (clusterId?) => (etcd) => {
  const { membership } = etcd;
  membership.members = membership.members.filter(({ id }) => id === membership.memberId);
  membership.clusterId = clusterId ?? membership.clusterId;
};
const alarm = (kind) => (etcd) => etcd.status?.errors.push(`memberID:1 alarm:${kind} `);
const hash =
  (value, isBehind = false) =>
  (etcd) =>
    (etcd.copy = { revision: 100, hash: value, isBehind });
const room =
  (freeBytes, freeInodes = 1e6) =>
  (etcd) =>
    (etcd.disk.fileSystems = [
      { mount: '/var/lib', freeBytes, freeInodes, largest: [{ path: '/var/lib/dump', bytes: GIB }] },
    ]);
const learner =
  (fields = {}) =>
  (etcd) =>
    etcd.membership &&
    Object.assign(
      etcd.membership.members.find(({ name }) => name === 'etcd4'),
      { isLearner: true, ...fields },
    );
const probe = (number, answer) => (etcd) =>
  etcd.peers.filter(({ url }) => url.includes(`.1${number}:`)).forEach((one) => (one.answer = answer));

describe('split-cluster', () => {
  it.each([
    ['another ID', 'ffff'],
    ['the same ID', undefined],
  ])('rejoins a wiped first node that serves alone under %s', (_, id) => {
    const seen = survey(THREE, { n1: [alone(id), revision(1)] });
    expect(problems(seen)).toEqual(['split-cluster n1']);
    expect(choicesNeeded(planFor(seen))).toMatchObject([{ kind: 'keep', recommended: 'n2' }]);
    const plan = planFor(seen, { keep: 'n3' });
    expect([canRun(plan), plan.losesData, plan.title]).toEqual([true, false, 'Rejoin n1']);
  });

  it('needs consent once the stray has taken writes', () => {
    const seen = survey(THREE, { n1: [alone('ffff'), revision(2)] });
    expect(needed(planFor(seen, { keep: 'n2' }))).toEqual(['accept-data-loss']);
  });

  it('chooses by data, where an empty majority serves under the old ID', () => {
    const seen = survey({ ...THREE, n1: 'stopped' }, { n2: revision(1), n3: revision(1) });
    expect(problems(seen)).toEqual(['split-cluster n2,n3 (quorum-lost member-down)']);
    expect(choicesNeeded(planFor(seen))).toMatchObject([{ kind: 'keep', recommended: 'n1' }]);
    const plan = planFor(seen, { keep: 'n1' });
    expect([canRun(plan), plan.title]).toEqual([true, 'Rebuild from n1']);
    expect(needed(planFor(seen, { keep: 'n2' }))).toEqual(['accept-data-loss']);
  });

  it('sees through the old member answering by way of the empty leader', () => {
    const seen = survey(THREE, { n2: revision(3), n3: revision(3) });
    expect(seen.clusters[0].members.map(({ state }) => state)).toEqual(['running', 'stray', 'stray']);
  });

  it('does not start an empty majority that is stopped', () => {
    const seen = survey({ n1: 'stopped', n2: 'stopped', n3: 'stopped' }, {}, { n2: 8, n3: 8 });
    expect([problems(seen)[0], needed(planFor(seen))[0]]).toEqual([
      expect.stringMatching(/^split-cluster n2,n3/),
      'keep',
    ]);
  });

  it('joins the old majority to a forced member, if that is kept', () => {
    const seen = survey(THREE, { n1: [alone(), revision(500)] });
    const plan = planFor(seen, { keep: 'n1', acceptDataLoss: true });
    expect(plan.after[0].members.map(({ host, fate }) => `${host} ${fate}`)).toEqual([
      'n1 kept',
      'n2 rejoined',
      'n3 rejoined',
    ]);
    expect(changes(plan).filter((id) => /remove|swap/.test(id))).toEqual([]);
  });

  it('retires a side that was replaced', () => {
    const only =
      (...names) =>
      (etcd) =>
        (etcd.membership.members = etcd.membership.members.filter(({ name }) => names.includes(name)));
    const [old, rebuilt] = [only('etcd1', 'etcd2', 'etcd3'), [only('etcd1', 'etcd4', 'etcd5'), revision(500)]];
    const seen = survey({ ...THREE, n4: 'up', n5: 'up' }, { n1: rebuilt, n2: old, n3: old, n4: rebuilt, n5: rebuilt });
    expect(changes(planFor(seen, { keep: 'n1', acceptDataLoss: true }))).toEqual([
      'stop/n2',
      'set-aside/n2',
      'stop/n3',
      'set-aside/n3',
    ]);
  });

  it('refuses to keep a host that holds no side', () => {
    const seen = survey({ ...THREE, n4: 'spare' }, { n1: alone('ffff') });
    expect(planFor(seen, { keep: 'n4' }).refusals.join()).toContain('n4 holds none of the copies');
  });

  it('is never found among members that only lag', () => {
    const member = fc.record({
      condition: fc.constantFrom('up', 'stopped', 'unreachable', 'damaged'),
      index: fc.integer({ min: 51, max: 100 }),
    });
    for (const members of fc.sample(fc.array(member, { minLength: 1, maxLength: 5 }), { seed: 2380, numRuns: 300 })) {
      const by = (field) => Object.fromEntries(members.map((one, at) => [`n${at + 1}`, one[field]]));
      expect(problems(survey(by('condition'), {}, by('index'))).join()).not.toMatch(/split|leftover|diverged|blocked/);
    }
  });
});

describe('leftover-data', () => {
  it('is a split where the others are a majority that no run has taken out', () => {
    const conditions = { n1: 'up', n2: 'stopped', n3: 'stopped' };
    const serves = (etcd) => (etcd.quorumProved = true);
    const seen = survey(conditions, { n1: [alone(), serves] }, { n2: 105, n3: 105 });
    expect([problems(seen), needed(planFor(seen))]).toEqual([['split-cluster n1'], ['keep']]);
  });

  it('rejoins a member that still has the data of its earlier self', () => {
    const renumber = (etcd) => (etcd.membership.members[2].id = 'abc');
    const seen = survey({ ...THREE, n3: 'stopped' }, { n1: renumber, n2: renumber });
    expect([problems(seen), planFor(seen).title, canRun(planFor(seen))]).toEqual([
      ['leftover-data n3'],
      'Rejoin n3',
      true,
    ]);
  });
});

describe('stuck-learner', () => {
  it.each([
    ['up', {}, 'stuck-learner n4', ['join/n4/promote']],
    ['stopped', {}, 'stuck-learner n4 (member-down)', ['start/n4', 'join/n4/promote']],
    ['blank', { name: '' }, 'stuck-learner n4 (member-wiped)', ['remove/n4']],
  ])('on a host that is %s', (condition, fields, found, steps) => {
    const seen = survey({ ...THREE, n4: condition }, { all: learner(fields) });
    expect([problems(seen), changes(planFor(seen))]).toEqual([[found], steps]);
  });

  it('frees the learner slot before another member joins', () => {
    const seen = survey({ ...THREE, n3: 'damaged', n5: 'up', n6: 'up', n4: 'up' }, { all: learner() });
    expectOrder(planFor(seen), 'join/n4/promote', 'join/n3/add');
  });

  it('lets the host of an abandoned join replace a gone member', () => {
    const seen = survey({ ...THREE, n3: 'unreachable', n5: 'up', n4: 'blank' }, { all: learner({ name: '' }) });
    expectOrder(planFor(seen, { gone: [{ host: 'n3', replacement: 'n4' }] }), 'remove/n4', 'remove/n3');
  });
});

describe('quota-exceeded', () => {
  it('starts a stopped member first, since it would raise the alarm again', () => {
    const seen = survey({ ...THREE, n3: 'stopped' }, { all: alarm('NOSPACE') });
    expect(problems(seen)).toEqual(['quota-exceeded n1,n2', 'member-down n3']);
    expectOrder(planFor(seen), 'snapshot', 'start/n3', 'compact', 'defragment', 'disarm/nospace', 'first-write');
  });

  it.each([
    [{ n1: 'up', n2: 'stopped', n3: 'stopped' }, 'repair'],
    [{ n1: 'up', n2: 'damaged', n3: 'damaged' }, 'rebuild'],
  ])('is lifted before the first write without quorum too: %j', (conditions, strategy) => {
    const plan = planFor(survey(conditions, { all: alarm('NOSPACE') }));
    expect(plan.strategy).toBe(strategy);
    expectOrder(plan, 'disarm/nospace', 'first-write');
  });

  it('needs no decision about a missing host, and then ends partial', () => {
    const plan = planFor(survey({ ...THREE, n3: 'unreachable' }, { all: alarm('NOSPACE') }));
    expect([canRun(plan), plan.incomplete]).toEqual([true, true]);
  });

  it('needs room before it defragments', () => {
    const large = (etcd) => (etcd.status.dbBytesInUse = 2 * GIB);
    const seen = survey(THREE, { all: [alarm('NOSPACE'), large], n2: room(GIB) });
    expect(problems(seen)).toEqual(['disk-full n2', 'quota-exceeded n1,n2,n3']);
    expect(planFor(seen).refusals).toEqual([expect.stringContaining('Make room in /var/lib on n2')]);
  });
});

describe('data-damaged', () => {
  it.each([
    [{ ...THREE, n3: 'damaged' }, ['data-damaged n3'], 'Rejoin n3'],
    [
      { n1: 'up', n2: 'stopped', n3: 'damaged' },
      ['data-damaged n3 (quorum-lost)', 'member-down n2'],
      'Start n2, rejoin n3',
    ],
    [
      { n1: 'up', n2: 'damaged', n3: 'damaged' },
      ['data-damaged n2 (quorum-lost)', 'data-damaged n3'],
      'Rebuild from n1',
    ],
  ])('%j', (conditions, found, title) => {
    const seen = survey(conditions);
    expect([problems(seen), planFor(seen).title]).toEqual([found, title]);
  });

  it('does not hide lost quorum where a host is gone', () => {
    const found = problems(survey({ n1: 'up', n2: 'damaged', n3: 'unreachable' }));
    expect(found).toEqual(['data-damaged n2', 'quorum-lost n2,n3', 'host-unreachable n3', 'stale-member n3']);
  });
});

describe('data-diverged', () => {
  it('rejoins the minority, and lifts the alarm in between', () => {
    const seen = survey(THREE, { all: [hash('1'), alarm('CORRUPT')], n1: hash('2') });
    expect(problems(seen)).toEqual(['data-diverged n1']);
    const plan = planFor(seen);
    expectOrder(plan, 'hand-over/n1', 'remove/n1', 'stop/n1', 'disarm/corrupt', 'join/n1/add');
    expect(plan.steps.find(({ id }) => id === 'etcd/snapshot').host).toBe('n2');
  });

  it('stops without a majority, and then needs no rebuild', () => {
    const seen = survey(THREE, { n1: hash('1'), n2: hash('2'), n3: hash('3') });
    expect(choicesNeeded(planFor(seen))).toMatchObject([{ kind: 'keep', recommended: null }]);
    expect(needed(planFor(seen, { keep: 'n2' }))).toEqual(['accept-data-loss']);
    const plan = planFor(seen, { keep: 'n2', acceptDataLoss: true });
    expect(plan.title).toBe('Rejoin n1 and n3');
    expectOrder(plan, 'remove/n1', 'remove/n3', 'stop/n3');
  });

  it('needs consent where the minority is ahead', () => {
    expect(needed(planFor(survey(THREE, { all: hash('1', true), n1: hash('1') })))).toEqual(['accept-data-loss']);
  });

  it('takes a missing hash for no difference', () => {
    expect(problems(survey(THREE, { all: hash('1'), n1: hash(null) }))).toEqual([]);
  });

  it('only lifts an alarm that has outlived its cause', () => {
    expect(changes(planFor(survey(THREE, { all: [hash('1'), alarm('CORRUPT')] })))).toEqual(['disarm/corrupt']);
  });
});

describe('findings with advice only', () => {
  it.each([
    ['space', room(1000)],
    ['inodes', room(GIB, 0)],
  ])('a disk out of %s explains its member, which is not started', (_, full) => {
    const seen = survey({ ...THREE, n3: 'stopped' }, { n3: full });
    expect(problems(seen)).toEqual(['disk-full n3 (member-down)']);
    expect(seen.findings[0].evidence[1].text).toBe('/var/lib/dump takes 1 GiB.');
    expect(planFor(seen)).toMatchObject({ steps: [], refusals: [expect.stringContaining('Make room')] });
  });

  it('the rest is repaired around a full disk, and the run is partial', () => {
    const plan = planFor(survey({ n1: 'up', n2: 'stopped', n3: 'stopped' }, { n3: room(0) }));
    expect([changes(plan), plan.incomplete, plan.followUps.map(({ host }) => host)]).toEqual([
      ['start/n2'],
      true,
      ['n3'],
    ]);
  });

  it('full disks never lead to a rebuild', () => {
    const plan = planFor(survey({ n1: 'up', n2: 'stopped', n3: 'stopped' }, { n2: room(0), n3: room(0) }));
    expect([plan.steps, plan.refusals.length]).toEqual([[], 2]);
  });

  it('data whose manifest was moved away is not called lost, and leads to no rebuild', () => {
    const seen = survey({ n1: 'up', n2: 'stopped', n3: 'stopped' });
    const moved = assessSurvey(seen.hosts.map((host) => (host.name === 'n1' ? host : { ...host, etcd: [] })));
    expect(problems(moved)).toEqual(['service-missing n2 (quorum-lost)', 'service-missing n3']);
    expect(planFor(moved).refusals).toEqual([expect.stringContaining('Put that back')]);
  });

  it('a blocked port is named with its direction', () => {
    const seen = survey(THREE, { n1: probe(3, 'silent'), n2: probe(3, 'refused') });
    expect(problems(seen)).toEqual(['peer-blocked n3']);
    expect(seen.findings[0].summary).toContain('TCP port 2380 is blocked from n1 and n2 to n3');
    expect(problems(survey(THREE, { n1: probe(3, 'tls-error') }))).toEqual([]);
  });

  it('no member joins across a blocked port', () => {
    const plan = planFor(survey({ ...THREE, n3: 'wiped' }, { n1: probe(2, 'silent') }));
    expect(plan.refusals).toEqual([expect.stringContaining('from n1 to n2')]);
  });

  it.each([
    [{ over128Ms: 4, overOneSecond: 4 }, undefined],
    [{ over128Ms: 30, overOneSecond: 0 }, 'warning'],
    [{ over128Ms: 30, overOneSecond: 20 }, 'problem'],
  ])('a slow disk: %j', (slow, severity) => {
    const seen = survey(THREE, { n2: (etcd) => (etcd.syncs = { count: 1000, leaderChanges: 9, ...slow }) });
    expect([seen.findings.find(({ id }) => id === 'disk-slow')?.severity, planFor(seen).steps]).toEqual([severity, []]);
  });
});

describe('duplicate-manifest', () => {
  const manifests = (checksum) => (etcd, host) => {
    etcd.install = {
      supervisor: 'static-pod',
      distribution: 'kubeadm',
      configFile: '/m/etcd.yaml',
      image: 'etcd:3.5.30',
    };
    host.system.manifests = [
      { path: '/m/etcd.yaml', pod: 'etcd', checksum: '1' },
      { path: '/m/etcd.yaml.bak', pod: 'etcd', checksum },
      { path: '/m/kube-vip.yaml', pod: 'kube-vip', checksum: '3' },
    ];
  };

  it('moves copies out one host at a time, and restarts only what would change', () => {
    const plan = planFor(survey(THREE, { n1: manifests('2'), n2: manifests('1') }));
    const steps = ['manifests/n1/set-aside', 'manifests/n1/restart-etcd', 'manifests/n2/set-aside'];
    expect(changes(plan)).toEqual(steps);
    expectOrder(plan, ...steps);
    expect(plan.steps.find(({ id }) => id === steps[0]).action).toMatchObject({ paths: ['/m/etcd.yaml.bak'] });
  });

  it('explains a member that is down, and goes before its start', () => {
    const seen = survey({ ...THREE, n3: 'stopped' }, { n3: manifests('2') });
    expect(problems(seen)).toEqual(['duplicate-manifest n3 (member-down)']);
    expectOrder(planFor(seen), 'manifests/n3/set-aside', 'start/n3');
  });
});

describe('warnings', () => {
  const backup =
    (days, revision = 50) =>
    (_, host) =>
      host.backups.push({
        path: '/var/backups/a.db',
        bytes: 1,
        modifiedAt: secondsIn(-days * 86_400),
        revision,
        keyCount: null,
      });

  it('are none on a well-kept cluster', () => expect(survey(THREE, { n1: backup(1) }).findings).toEqual([]));

  it.each([
    ['no-recent-backup', THREE, {}],
    ['no-recent-backup', THREE, { n1: backup(8) }],
    ['no-recent-backup', THREE, { n1: backup(0, 1) }],
    ['even-members', { ...THREE, n4: 'up' }, { n1: backup(1) }],
    ['quota-near', THREE, { n1: [backup(1), (etcd) => (etcd.status.dbBytes = 1.7 * GIB)] }],
    ['disk-full', THREE, { n1: [backup(1), room(70_000_000)] }],
    ['tool-missing', THREE, { n1: [backup(1), (_, host) => (host.system.tools = ['curl'])] }],
  ])('%s leaves the cluster healthy', (id, conditions, changed) => {
    const seen = survey(conditions, changed);
    expect([seen.findings.map((one) => one.id), verdictOf(seen) === 'healthy']).toEqual([[id], true]);
  });

  it.each([
    ['3.5.2', 'silently miss writes', '3.5.23'],
    ['3.4.23', "leader's snapshot", '3.4.38'],
    ['3.6.4', "leader's snapshot", '3.6.5'],
  ])('etcd %s has a known bug', (version, bug, fixed) => {
    const found = warning(survey(THREE, { all: (etcd) => (etcd.version = version) }), 'etcd-version-bug');
    expect([found.summary, found.repair]).toEqual([expect.stringContaining(bug), `Upgrade to ${fixed} or later.`]);
  });

  it.each(['3.5.23', '3.6.5', '3.7.0', null])('etcd %s has none', (version) => {
    expect(warning(survey(THREE, { all: (etcd) => (etcd.version = version) }), 'etcd-version-bug')).toBeUndefined();
  });
});

describe('alarms on disk', () => {
  const STOPPED = { n1: 'stopped', n2: 'stopped', n3: 'stopped' };
  const stored = (etcd) => (etcd.disk.alarms = ['NOSPACE']);

  it('are lifted by the run that starts the members', () => {
    const seen = survey(STOPPED, { all: stored });
    expect(problems(seen)[0]).toBe('quota-exceeded n1,n2,n3');
    expectOrder(planFor(seen), 'start/n3', 'snapshot', 'compact', 'disarm/nospace', 'first-write');
  });

  it("are not lifted by a rebuild without the operator's word, if the data is known to differ", () => {
    const lost = { n1: 'stopped', n2: 'stopped', n3: 'wiped', n4: 'wiped', n5: 'wiped' };
    const seen = survey(lost, { n1: (etcd) => (etcd.disk.alarms = ['CORRUPT']) });
    expect(needed(planFor(seen))).toEqual(['accept-data-loss']);
    expectOrder(planFor(seen, { acceptDataLoss: true }), 'swap', 'disarm/corrupt', 'first-write');
  });

  it('do not count on a member that is behind, unless the cluster is rebuilt from it', () => {
    const lifts = (conditions, choices?) =>
      changes(planFor(survey(conditions, { n1: stored }, { n1: 90 }), choices)).includes('disarm/nospace');
    expect([lifts(STOPPED), lifts({ ...THREE, n1: 'stopped' })]).toEqual([false, false]);
    const lost = { n1: 'stopped', n2: 'stopped', n3: 'wiped', n4: 'wiped', n5: 'wiped' };
    expect([lifts(lost), lifts(lost, { keep: 'n1', acceptDataLoss: true })]).toEqual([false, true]);
  });
});

describe('deleted files', () => {
  const deleted = (etcd) =>
    Object.assign(etcd.disk, { state: 'empty', lastEntry: null, deleted: { files: ['db'], revision: 100 } });

  it('are rescued before a force flag is removed, and restored if nothing else is left', () => {
    const forced = (etcd) => (etcd.forceFlagIn = ['/etc/etcd.env']);
    const seen = survey({ n1: 'up', n2: 'wiped', n3: 'wiped' }, { n1: [deleted, forced] });
    const plan = planFor(seen, { acceptDataLoss: true });
    expect(plan.title).toBe('Restore the database of n1');
    expectOrder(plan, 'rescue/n1', 'force-flag/main/n1', 'stop/n1', 'stage-restore');
  });

  it('are not passed over by a rebuild without a word', () => {
    const seen = survey({ n1: 'up', n2: 'stopped', n3: 'wiped' }, { n1: deleted });
    expect(needed(planFor(seen))).toEqual(['accept-data-loss']);
    expectOrder(planFor(seen, { acceptDataLoss: true }), 'rescue/n1', 'stop/n1', 'force-copy');
  });

  it('keep a member that serves from being restarted, as a static pod is by an edit', () => {
    const forced = (etcd) => (etcd.forceFlagIn = ['/etc/etcd.env']);
    const asPod = (etcd) =>
      (etcd.install = { supervisor: 'static-pod', distribution: 'kubeadm', configFile: '/etcd.yaml', image: 'etcd' });
    const refusals = (...n2) => planFor(survey(THREE, { n2 })).refusals.join();
    expect(refusals(deleted, forced, asPod)).toContain('would restart etcd on n2');
    expect([refusals(forced, asPod), refusals(deleted, forced)]).toEqual(['', '']);
  });

  it('keep a member that still serves from passing for healthy', () => {
    expect(problems(survey(THREE, { n2: deleted }))).toEqual(['data-deleted n2']);
  });
});
