import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { KUBELET_CERTIFICATE } from '../../shared/model';
import { sh } from '../host';
import { copiesOf, pidsOf, podLog } from './static-pods';

it("takes a file for a copy by its pod's name, not by its label", () => {
  const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const pods = {
    'kube-scheduler.yaml': 'kube-scheduler',
    'old copy': 'kube-scheduler',
    'two.yaml': 'kube-scheduler-2',
  };
  for (const [file, pod] of Object.entries(pods)) {
    writeFileSync(join(folder, file), `metadata:\n  labels:\n    component: kube-scheduler\n  name: ${pod}\n`);
  }
  const copies = (name) => execFileSync('sh', ['-ec', copiesOf(name, folder).text], { encoding: 'utf8' });
  expect([copies('kube-scheduler'), copies('etcd')]).toEqual([`${folder}/old copy\n`, '']);
});

/** A host's files in a folder: its node's name, the manifest's pod, and one scheduler process for each pod, by PID. */
function aNode(node, own, pods: Record<number, { pod: string | null; uid?: string }>) {
  const root = mkdtempSync(join(tmpdir(), 'node-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path, text) => {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, text);
  };
  write('/etc/kubernetes/held-manifests/kube-scheduler.yaml', `metadata:\n  name: "${own}"\n`);
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${root}/key -subj /O=system:nodes/CN=system:node:${node}`;
  if (node) write(KUBELET_CERTIFICATE, execFileSync('openssl', request.split(' '), { stdio: 'pipe' }));
  for (const [pid, { pod, uid = pid.padStart(32, 'a') }] of Object.entries(pods)) {
    write(`/proc/${pid}/comm`, 'kube-scheduler\n');
    write(`/proc/${pid}/mountinfo`, `9 8 8:1 /kubelet/pods/${uid}/containers/kube-scheduler/1f /dev/termination-log\n`);
    if (pod) write(`/var/log/pods/kube-system_${pod}_${uid}/kube-scheduler/0.log`, `time stderr F ${pod}\n`);
  }
  return ({ text }) =>
    execFileSync('sh', ['-ec', text.replace(/\/(proc|var|etc)\//g, `${root}$&`)], { encoding: 'utf8' });
}

it.each([hostname(), 'cp-1.example', '2-n1'])('tells the scheduler of the node %s from other schedulers', (node) => {
  const onNode = aNode(node, 'kube-scheduler', {
    11: { pod: `kube-scheduler-${node}` },
    12: { pod: `kube-scheduler-2-${node}` },
    13: { pod: `gang-${node}` },
    14: { pod: 'kube-scheduler-5d9c-x7k2p', uid: '3f0c1b52-7a41-4c1e-9d55-0a6f5e1c2b77' },
  });
  expect(onNode(pidsOf('kube-scheduler'))).toBe('11\n');
  expect(onNode(podLog('kube-scheduler', 1))).toBe(`kube-scheduler-${node}\n`);
});

it.each([
  ['its logs were cleared away', 'n1', 'kube-scheduler', null],
  ['the kubelet has no certificate', null, 'kube-scheduler', 'kube-scheduler-n1'],
  ['its manifest gives it another name', 'n1', 'scheduler', 'scheduler-n1'],
])("still finds a static pod's process when %s", (_, node, own, pod) => {
  expect(aNode(node, own, { 11: { pod } })(pidsOf('kube-scheduler'))).toBe('11\n');
});

it('spares a pod that the plan names, and that the host was not found to have', () => {
  const onNode = aNode('n1', 'kube-scheduler', { 11: { pod: 'kube-scheduler-n1' } });
  const among = (pods) => onNode(sh`only_pods=${pods}; ${pidsOf('haproxy', 'kube-scheduler')}`);
  expect(['', 'haproxy', 'haproxy kube-scheduler'].map(among)).toEqual(['', '', '11\n']);
});
