import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { assess } from '../../shared/diagnosis/assess';
import { assessSurvey, aSurvey } from '../../shared/testing/survey';
import { parseJournal } from './journal';
import { isSamePlan, makePlan } from './plan-id';

const conditions = {
  n1: 'up',
  n2: 'up',
  n3: 'unreachable',
  n4: 'unreachable',
  n5: 'unreachable',
  n6: 'spare',
} as const;
const gone = ['n3', 'n4', 'n5'].map((host) => ({ host, replacement: host === 'n3' ? 'n6' : null }));
const idOf = (hosts, run = 'one') => makePlan(assessSurvey(hosts), { gone, confirmOff: true }, run).id;

it("a plan's id follows the data source, and not the run or the speed of a link", () => {
  const slow = aSurvey(conditions);
  slow[0].etcd[0].peers[0].connectMs = 200;
  expect(idOf(slow, 'another')).toBe(idOf(aSurvey(conditions)));
  expect(idOf(aSurvey(conditions, { n1: 101 }))).not.toBe(idOf(aSurvey(conditions)));
});

it("an earlier release's plan still fits the hosts that it was made for, and no others", () => {
  const text = gunzipSync(readFileSync('shared/journal/fixtures/v1/rebuild.jsonl.gz')).toString();
  const [approved] = parseJournal(text, 'a.jsonl');
  approved.plan.id = 'of other steps';
  const fits = (hosts) => {
    const now = assess(approved.assessment.inventory, hosts);
    return isSamePlan(approved, now, makePlan(now, approved.choices, 'run'));
  };
  const hosts = structuredClone(approved.assessment.hosts);
  expect(fits(hosts)).toBe(true);
  hosts[0].etcd[0].disk.lastEntry.index++;
  expect(fits(hosts)).toBe(false);
});
