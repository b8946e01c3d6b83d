import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canRun, choicesNeeded } from '../model';
import { aMember, secondsIn } from '../testing/scenario';
import { assessSurvey, aSurvey } from '../testing/survey';
import { planRecovery } from './plan';

const WIPED = { n1: 'wiped', n2: 'wiped', n3: 'wiped' };
const SERVING = { n1: 'up', n2: 'up', n3: 'up' };
const LOST = { gone: ['n2', 'n3'].map((host) => ({ host, replacement: null })), confirmOff: true };

const aBackup = (path, revision, second) => ({ path, revision, modifiedAt: secondsIn(second), bytes: 1, keyCount: 7 });

function aSnapshot(host, fields = {}, file = {}) {
  const sizes = { storedBytes: 2 ** 20 + 32, bytes: 2 ** 20 };
  return {
    file: { place: { host, path: '/s.db' }, ...sizes, sha256: 'ab', isGzipped: false, hasChecksum: true, ...file },
    ...{ modifiedAt: secondsIn(-7200), revision: 60, keyCount: null, members: [aMember('n1')], ...fields },
  };
}

function planFor(conditions, { snapshot, backups = [], ...choices } = {}) {
  const hosts = aSurvey(conditions);
  hosts[0].backups = backups;
  const place = snapshot && { snapshot: snapshot.file?.place ?? { host: null, path: '/bad' } };
  return planRecovery({ ...assessSurvey(hosts), snapshot }, { gone: [], ...place, ...choices });
}

const needed = (plan) => choicesNeeded(plan).map(({ kind }) => kind);
const step = (plan, kind) => plan.steps.find(({ action }) => action.kind === kind);
const loss = (plan) => plan.decisions.find(({ kind }) => kind === 'accept-data-loss')?.advice;

test('with every disk lost it asks for a snapshot, and never advises an empty one', () => {
  const plan = planFor(WIPED, { backups: [aBackup('/old', 50, -900), aBackup('/empty', 1, -5)] });
  expect(needed(plan)).toEqual(['snapshot']);
  expect(choicesNeeded(plan)[0].advice).toContain('n1:/old is at revision 50');
  expect(plan.sources.map(({ place }) => place.path)).toEqual(['/old', '/empty']);
});

test("going back in time needs the operator's word, and says how far", () => {
  const plan = planFor(SERVING, { snapshot: aSnapshot(null) });
  expect([needed(plan), plan.losesData, plan.steps]).toEqual([['accept-data-loss'], true, []]);
  expect(loss(plan)).toMatch(/^Every write since local:\/s.db .* 2 h old.* 40 revisions newer/);
});

test.each([
  [{ members: [aMember('n77')] }, /^local:\/s.db seems to come from ANOTHER CLUSTER.*etcd77/],
  [{ members: [aMember('n1', 'serving', { id: '1' })] }, /^local:\/s.db comes from another cluster at the same/],
  [{ revision: 1 }, /^local:\/s.db holds no keys/],
])('a suspect snapshot is pointed out first', (fields, words) => {
  expect(loss(planFor(SERVING, { snapshot: aSnapshot(null, fields) }))).toMatch(words);
});

test('a file that failed its check, or that no host has room for, is refused', () => {
  const problem = { kind: 'refused', message: 'It is empty.', advice: 'Choose another.' };
  expect(planFor(WIPED, { snapshot: { problem }, acceptDataLoss: true }).refusals).toEqual([
    'It is empty. Choose another.',
  ]);
  const huge = aSnapshot(null, {}, { bytes: 30 * 2 ** 30 });
  expect(planFor(WIPED, { snapshot: huge, acceptDataLoss: true }).refusals[0]).toContain('60 GiB');
});

test('it restores where the file is, and copies it only if it must', () => {
  const here = planFor(WIPED, { snapshot: aSnapshot('n3'), acceptDataLoss: true });
  expect([step(here, 'stage-restore').host, step(here, 'fetch-snapshot')]).toEqual(['n3', undefined]);
  const packed = planFor(WIPED, { snapshot: aSnapshot('n3', {}, { isGzipped: true }), acceptDataLoss: true });
  expect(step(packed, 'fetch-snapshot')).toMatchObject({ host: 'n3', title: 'Unpack the snapshot' });
});

test('every change waits until the snapshot has been restored to staging', () => {
  const conditions = fc.array(fc.constantFrom('up', 'stopped', 'wiped', 'damaged'), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(conditions, fc.constantFrom(null, 'n1', 'elsewhere'), (members, host) => {
      const hosts = Object.fromEntries(members.map((condition, at) => [`n${at + 1}`, condition]));
      const plan = planFor(hosts, { snapshot: aSnapshot(host), acceptDataLoss: true });
      expect(canRun(plan)).toBe(true);
      const later = new Set([step(plan, 'stage-restore').id]);
      for (const { id, after } of plan.steps) if (after.some((earlier) => later.has(earlier))) later.add(id);
      expect(plan.steps.filter(({ id, changes }) => changes && !later.has(id))).toEqual([]);
    }),
    { seed: 4 },
  );
});

test('a survivor whose log is damaged gives its database, unless a backup is newer', () => {
  const conditions = { n1: 'damaged', n2: 'unreachable', n3: 'unreachable' };
  expect(needed(planFor(conditions, LOST))).toEqual(['accept-data-loss']);
  const plan = planFor(conditions, { ...LOST, acceptDataLoss: true });
  expect(step(plan, 'stage-restore')).toMatchObject({
    after: ['etcd/stop/n1'],
    action: { source: { kind: 'database' } },
  });
  expect(needed(planFor(conditions, { ...LOST, backups: [aBackup('/b', 101, -5)] }))).toEqual(['snapshot']);
});

test('members that an empty new cluster shuts out join the restored one', () => {
  const hosts = aSurvey({ n1: 'up', n2: 'wiped', n3: 'wiped' });
  hosts[0] = aSurvey({ n1: 'up' })[0];
  hosts[1].etcd[0].process = 'crashing';
  const snapshot = aSnapshot(null);
  const choices = { gone: [], snapshot: snapshot.file.place, acceptDataLoss: true };
  const [{ members }] = planRecovery({ ...assessSurvey(hosts), snapshot }, choices).after;
  expect(members.map(({ host, fate }) => `${host} ${fate}`)).toEqual(['n1 source', 'n2 rejoined']);
});

test('the live database of a serving member is no snapshot', () => {
  const snapshot = { host: 'n1', path: '/var/lib/etcd/member/snap/db' };
  const plan = planRecovery(assessSurvey(aSurvey(SERVING)), { gone: [], snapshot, acceptDataLoss: true });
  expect(plan.refusals[0]).toContain('live database');
});

test('a rebuild shows the backups, and counts as a loss if one is newer than the survivor', () => {
  const conditions = { n1: 'stopped', n2: 'unreachable', n3: 'unreachable' };
  const older = planFor(conditions, { ...LOST, backups: [aBackup('/b', 90, -900)] });
  expect([older.sources.map(({ kind }) => kind), older.losesData]).toEqual([['survivor', 'backup'], false]);
  expect(loss(planFor(conditions, { ...LOST, backups: [aBackup('/b', 120, -5)] }))).toContain(
    'behind the backup n1:/b',
  );
});
