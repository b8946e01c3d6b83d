import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sideEffectOf } from '../../shared/model';
import { assessSurvey, aSurvey } from '../../shared/testing/survey';
import { makePlan } from '../run/plan-id';
import { nextRevision } from './etcd/staged';

function planFor(conditions, version, choices = {}) {
  const hosts = aSurvey(conditions);
  for (const etcd of hosts.flatMap((host) => host.etcd)) etcd.version = version;
  return makePlan(assessSurvey(hosts), { gone: [], ...choices }, 'run');
}
const commandsOf = (plan, kind) => plan.steps.find(({ action }) => action.kind === kind).commands.join('\n');
const REJOIN = { n1: 'up', n2: 'up', n3: 'damaged' };
const REBUILD = { n1: 'up', n2: 'wiped', n3: 'wiped' };

test.each([
  ['3.5.16', 3, true],
  ['3.5.2', 90, false],
  ['3.4.20', 90, false],
  [null, 90, false],
])('beside a quorum, etcd %s gets %d s to stop', (version, seconds, restartsLearner) => {
  const plan = planFor(REJOIN, version);
  expect(commandsOf(plan, 'stop')).toContain(`timeout ${seconds} systemctl stop`);
  expect(commandsOf(plan, 'catch-up').includes('systemctl kill')).toBe(restartsLearner);
});

test('a member without a quorum is not waited for', () => {
  expect(commandsOf(planFor(REBUILD, '3.5.2'), 'stop')).toContain('timeout 0.1 systemctl stop');
});

test('a step that writes is never said to only check', () => {
  const checks = planFor(REBUILD, '3.5.16').steps.filter(
    (step) => !step.changes && sideEffectOf(step) === 'Only checks',
  );
  expect(checks.map(({ id }) => id)).toEqual(['check', 'etcd/rank']);
});

test('each restore starts above all revisions before it, whether or not they can still be seen', () => {
  const life = fc.record({ seconds: fc.integer({ min: 1, max: 1e7 }), rate: fc.nat(50_000), isSeen: fc.boolean() });
  fc.assert(
    fc.property(fc.array(life), (lives) => {
      let now = Date.UTC(2027, 0);
      let revision = 1;
      for (const { seconds, rate, isSeen } of lives) {
        now += seconds * 1000;
        revision += seconds * rate;
        const next = nextRevision(isSeen ? revision : 0, now);
        expect(next).toBeGreaterThan(revision);
        expect(Number.isSafeInteger(next)).toBe(true);
        revision = next;
      }
    }),
    { seed: 9 },
  );
  expect(nextRevision(5e14, Date.UTC(2027, 0))).toBe(5e14 + 1e9);
});
