import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { copiesOf } from './static-pod-shell';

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
