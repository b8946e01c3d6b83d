import { expect, test } from 'vitest';
import { assessSurvey, aSurvey } from '../testing/survey';
import { rules } from './rules';

test('each rule has an id of its own', () => {
  expect(new Set(rules.map(({ id }) => id)).size).toBe(rules.length);
});

test('what a rule hands its repair is not stored in the finding', () => {
  const hosts = aSurvey({ n1: 'up', n2: 'up', n3: 'up' });
  hosts[0].etcd[0].forceFlagIn = ['/etc/etcd.env'];
  const [finding] = assessSurvey(hosts).findings;
  expect(finding.id).toBe('force-flag-left');
  expect(Object.keys(finding).sort().join()).toBe(
    'cluster,commands,evidence,hosts,id,repair,severity,summary,symptoms',
  );
});
