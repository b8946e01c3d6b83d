import { expect, it } from 'vitest';
import { hasForceFlag, withoutForceFlag } from './force-flag';

it.each([
  ['A=1\nETCD_FORCE_NEW_CLUSTER=true\nB=2\n', 'A=1\nB=2\n'],
  ['A=1\r\n ETCD_FORCE_NEW_CLUSTER="True"\r\n', 'A=1\r\n'],
  ['ETCD_FORCE_NEW_CLUSTER=1', ''],
  ['[Service]\nEnvironment="ETCD_FORCE_NEW_CLUSTER=true"\n', '[Service]\n'],
  ['Environment=A=1 ETCD_FORCE_NEW_CLUSTER=true B=2\n', 'Environment=A=1  B=2\n'],
  ['ExecStart=/bin/etcd --force-new-cluster --debug\n', 'ExecStart=/bin/etcd  --debug\n'],
  ['ExecStart=/bin/etcd \\\n  --force-new-cluster\nRestart=always\n', 'ExecStart=/bin/etcd\nRestart=always\n'],
  ['    - etcd\n    - --force-new-cluster=true\n    - --name=a\n', '    - etcd\n    - --name=a\n'],
  ['    - "--force-new-cluster" # by hand\n', ''],
  ['command: ["etcd", "--force-new-cluster", "--name=a"]\n', 'command: ["etcd",  "--name=a"]\n'],
])('takes the flag out of %j', (text, expected) => {
  expect([hasForceFlag(text), withoutForceFlag(text)]).toEqual([true, expected]);
});

it.each([
  '# ETCD_FORCE_NEW_CLUSTER=true\n',
  'ETCD_FORCE_NEW_CLUSTER=false\n',
  '    - --force-new-cluster=false\n',
  '    - --force-new-cluster-bump-amount=1\n',
])('leaves %j alone', (text) => {
  expect(hasForceFlag(text)).toBe(false);
});
