import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canRun, choicesNeeded } from '../model';
import { aMember, secondsIn } from '../testing/scenario';
import { assessSurvey, aSurvey } from '../testing/survey';
import { planRecovery } from './plan';

const planFor = (hosts, choices = {}) => planRecovery(assessSurvey(hosts), { gone: [], ...choices });
const chosen = (plan) => plan.sources.find((source) => source.chosen);

/** A damaged log is read only up to the damage, so it says nothing of how new the database is. */
function withDamagedLogs(revisions: Record<string, number>, conditions) {
  const hosts = aSurvey(conditions, revisions);
  for (const { disk } of hosts.flatMap(({ etcd }) => etcd)) if (disk.damage) disk.lastEntry = { term: 2, index: 3 };
  return hosts;
}

test('a plan that needs no consent starts from data at least as new as every known copy', () => {
  const revision = fc.integer({ min: 100, max: 103 });
  const member = fc.record({ condition: fc.constantFrom('stopped', 'damaged', 'wiped'), revision });
  let runnable = 0;
  fc.assert(
    fc.property(fc.array(member, { minLength: 3, maxLength: 5 }), fc.option(revision), (members, backup) => {
      const byHost = (field) => Object.fromEntries(members.map((one, at) => [`n${at + 1}`, one[field]]));
      const hosts = withDamagedLogs(byHost('revision'), byHost('condition'));
      const file = {
        path: '/b.db',
        bytes: 1,
        keyCount: null,
        modifiedAt: secondsIn(-5),
        revision: backup,
        members: [aMember('n1')],
      };
      if (backup) hosts[0].backups = [file];
      if (!canRun(planFor(hosts))) return;
      runnable++;
      const revisionsOf = (...wanted) => members.flatMap((one) => (wanted.includes(one.condition) ? one.revision : []));
      expect(Math.max(...revisionsOf('stopped'))).toBeGreaterThanOrEqual(
        Math.max(backup ?? 0, ...revisionsOf('damaged')),
      );
    }),
    { seed: 12, numRuns: 300 },
  );
  expect(runnable).toBeGreaterThan(30);
});

test('an intact log wins over a newer database if its unapplied writes can make up the gap', () => {
  const hosts = withDamagedLogs({ n1: 130, n2: 120, n3: 100 }, { n1: 'damaged', n2: 'damaged', n3: 'stopped' });
  hosts[2].etcd[0].disk.unappliedWrites = 29;
  expect(chosen(planFor(hosts)).place).toEqual({ host: 'n1', path: '/var/lib/etcd/member/snap/db' });
  hosts[2].etcd[0].disk.unappliedWrites = 30;
  expect(planFor(hosts)).toMatchObject({ title: 'Rebuild from n3', losesData: false });
});

test.each([
  ['of this cluster, whatever its file time says', { revision: 120, members: [aMember('n2')] }, -900, true],
  ['of another cluster, from long ago', { revision: 120, members: [aMember('n77')] }, -900, false],
  ['whose revision is unknown, from after the last write', { revision: null }, -5, true],
  ['whose revision is unknown, from before it', { revision: null }, -900, true],
])('a rebuild weighs a backup %s', (_, fields, second, isLoss) => {
  const hosts = aSurvey({ n1: 'stopped', n2: 'wiped', n3: 'wiped' });
  hosts[1].backups = [{ path: '/b', bytes: 1, keyCount: null, modifiedAt: secondsIn(second), ...fields }];
  expect(planFor(hosts).losesData).toBe(isLoss);
});

test('a log that cannot be read to its end, or backups that could not be listed, need consent to a rebuild', () => {
  const survey = () => aSurvey({ n1: 'stopped', n2: 'damaged', n3: 'wiped' });
  const [cut, unlisted] = [survey(), survey()];
  cut[1].etcd[0].disk.isLogDamaged = true;
  unlisted[2].unknown = [{ what: 'backups', why: 'It hung.' }];
  expect([survey(), cut, unlisted].map((hosts) => planFor(hosts).losesData)).toEqual([false, true, true]);
});

test.each([
  ['stopped', 'rebuild'],
  ['up', 'repair'],
])(
  'a quorum that is %s and lacks committed entries needs consent, and one that lacks only a tail does not',
  (state, strategy) => {
    const hosts = aSurvey({ n1: state, n2: 'damaged', n3: state });
    Object.assign(hosts[1].etcd[0].disk, { revision: null, lastEntry: { term: 2, index: 130 }, committedIndex: 100 });
    expect(planFor(hosts)).toMatchObject({ strategy: 'repair', losesData: false });
    hosts[1].etcd[0].disk.committedIndex = 129;
    expect(planFor(hosts)).toMatchObject({ strategy, losesData: true });
  },
);

test("a former member's database is offered, and another cluster's backup comes last", () => {
  const hosts = aSurvey({ n1: 'damaged', n2: 'wiped', n3: 'stopped' }, { n1: 101 });
  const { membership, disk } = hosts[0].etcd[0];
  membership.members = membership.members.slice(0, 2);
  disk.revision = null;
  const foreign = { path: '/b', bytes: 1, keyCount: null, modifiedAt: secondsIn(-5), revision: 900 };
  hosts[1].backups = [{ ...foreign, members: [aMember('n77')] }];
  const { backups } = choicesNeeded(planFor(hosts)).find(({ kind }) => kind === 'snapshot');
  expect(backups.map(({ place }) => place.host)).toEqual(['n3', 'n2']);
});
