import { expect, test } from 'vitest';
import { assessSurvey, aSurvey } from '../../testing/survey';

test.each([
  ['stopped', true],
  ['up', false],
] as const)("a stopped member's older disk counts while its peers are %s: %s", (peers, counts) => {
  const hosts = aSurvey({ n1: peers, n2: peers, n3: 'stopped' }, { n3: 5 });
  hosts[2].etcd[0].authEnabled = true;
  expect(assessSurvey(hosts).findings.some(({ id }) => id === 'auth-enabled')).toBe(counts);
});
