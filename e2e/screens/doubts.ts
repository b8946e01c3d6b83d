// Invented surveys that leave the cluster in doubt, for drawing. Nothing ever connects to their addresses.
import { aHost } from '../../shared/testing/scenario';
import { aSurvey, assessSurvey } from '../../shared/testing/survey';

export const blank = assessSurvey(aSurvey({ n1: 'spare' }));

const [n1, n2] = aSurvey({ n1: 'up', n2: 'up', n3: 'stopped', n4: 'up', n5: 'stopped' });
const [n7] = aSurvey({ n7: 'up' });
n7.etcd[0].membership!.clusterId = '94a0606a529ea06a';

export const misaddressed = assessSurvey([
  n1,
  n2,
  aHost('n3', { unknown: [{ what: 'the system', why: 'A command did not end within 10 s.' }] }),
  { ...n2, name: 'n4' },
  ...aSurvey({ n5: 'unreachable' }),
  n7,
]);
