import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { sh } from '../electron/host';
import { expect, test } from './support/app';
import { expectOutcome, membersOf, statusOf, YES } from './support/fixtures';
import {
  configurationOf,
  expectControlPlane,
  expectForgotten,
  expectNoToken,
  KUBERNETES_TIMEOUT,
} from './support/kubernetes';
import { reinstall } from './support/reinstall';
import { expectShownCommandsRan } from './support/shown';
import { WizardPage } from './support/wizard';

test.setTimeout(KUBERNETES_TIMEOUT);

test('the window recovers from the loss of the endpoint and a second node', async ({
  startDrill,
  openDesktop,
  home,
}, info) => {
  const drill = await startDrill('kubeadm-quorum-lost');
  const inventory = readFileSync(drill.connect.inventory, 'utf8');
  const { page, exported } = await openDesktop(drill.connect);
  const wizard = new WizardPage(page);
  await expect(
    page.getByText('The control-plane endpoint 10.77.0.11:6443, which is n1, does not answer.'),
  ).toBeVisible();
  await wizard.choose({ n1: 'n4', n2: 'n5' }, { confirmOff: true });
  await expect(page.getByText('Which address replaces 10.77.0.11:6443')).toBeVisible();
  await page.screenshot({ path: info.outputPath('choose.png') });
  await wizard.review();
  await page.screenshot({ path: info.outputPath('review.png') });
  await wizard.start();
  await wizard.expectRecovered(KUBERNETES_TIMEOUT);
  await page.screenshot({ path: info.outputPath('run.png') });

  const report = JSON.parse(readFileSync(await exported(() => wizard.exportReport('JSON')), 'utf8'));
  expect(report.steps.filter(({ status }) => status === 'skipped').map(({ host }) => host)).toEqual([
    'n1',
    'n2',
    'n1',
    'n2',
  ]);
  expectShownCommandsRan(report.run);
  await expectControlPlane(drill, ['n3', 'n4', 'n5']);
  await expectForgotten(drill, ['n1', 'n2'], ['n3', 'n4', 'n5', 'w1']);

  expect(readFileSync(drill.connect.inventory, 'utf8')).toBe(inventory);
  const corrected = readFileSync(join(home, 'inventories', report.run, 'inventory.ini'), 'utf8');
  expect(corrected).toMatch(/\[kube_control_plane\]\nn3\nn4\nn5\n/);
  expect(corrected).toMatch(/^n3 .*etcd_member_name=n3/m);
  const journal = readdirSync(join(home, 'runs')).map((name) => readFileSync(join(home, 'runs', name), 'utf8'));
  expect(journal.join()).not.toMatch(/PRIVATE KEY|LS0tLS1CRUdJTiBSU0Eg|\b[a-f0-9]{6}\.[a-f0-9]{16}\b/);
});

test('one of three is replaced, after a join that fails and one that is cut off @long', async ({ startDrill }) => {
  const drill = await startDrill('kubeadm-one-lost');
  const { lab, etcd, requorum } = drill;
  const [n1, n4] = [lab.host('n1'), lab.host('n4')];
  // This kubeadm adds the learner and then fails, as when the host runs out of something midway.
  const wrapper = await n4.read('/usr/local/sbin/kubeadm');
  await n4.write('/usr/local/sbin/kubeadm-real', wrapper, { mode: 0o755 });
  const breaking = `#!/bin/sh
    [ "$1" = join ] || exec kubeadm-real "$@"
    kubeadm-real "$@" & until [ -e /etc/kubernetes/manifests/etcd.yaml ]; do sleep 0.05; done; kill $!; exit 1`;
  await n4.write('/usr/local/sbin/kubeadm', breaking, { mode: 0o755 });
  const failed = (await requorum(['recover', '--replace', 'n3=n4', ...YES])).json();
  expect([failed.outcome, statusOf(failed, 'kubernetes/join/n4')]).toEqual(['failed', 'failed']);
  expect((await membersOf(etcd, n1)).map(({ name }) => name).sort()).toEqual(['n1', 'n2']);
  expect(await n4.run(sh`find /etc/kubernetes/manifests /etc/kubernetes/pki -type f`)).toBe('');
  expect(await drill.kubectl(sh`get nodes -o name`)).not.toContain('n4');
  await expectNoToken(drill, n1);

  // Meanwhile the host holds another etcd's data, of which the start of the log is enough.
  const foreign = await n1.run(sh`
    cd "$(mktemp -d)"
    "/proc/$(pgrep -xo etcd)/root/usr/local/bin/etcd" --listen-client-urls http://127.0.0.1:12379 \\
      --advertise-client-urls http://127.0.0.1:12379 --listen-peer-urls http://127.0.0.1:12380 >log 2>&1 &
    until [ -d default.etcd/member/wal ]; do sleep 0.1; done; kill $!
    head -c 4096 default.etcd/member/wal/*.wal | base64`);
  const wal = '/var/lib/etcd/member/wal/0000000000000000-0000000000000000.wal';
  await n4.run(sh`base64 -d | install -D /dev/stdin ${wal}`, { stdin: foreign });
  expect((await requorum(['resume', ...YES])).stdout).toContain('n4 now holds the data of another cluster');
  expect(await n4.run(sh`base64 ${wal}; rm -r /var/lib/etcd/member`)).toBe(foreign);

  await n4.write('/usr/local/sbin/kubeadm', wrapper, { mode: 0o755 });
  const cutOff = requorum(['resume', ...YES]);
  await expect.poll(() => n4.run(sh`ls /etc/kubernetes/manifests`), { intervals: [100] }).toContain('kube-apiserver');
  cutOff.child.kill('SIGKILL');
  await cutOff;
  await expectOutcome(requorum(['resume', ...YES]));
  await expectControlPlane(drill, ['n1', 'n2', 'n4']);
});

test('a static-pod member is started, and a wiped one rejoined, with no etcdctl on the hosts @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('kubeadm-healthy');
  const { lab, requorum } = drill;
  const diagnosis = await requorum(['diagnose', '--json']);
  expect(diagnosis.code, diagnosis.stdout).toBe(0);
  expect((await requorum(['plan', '--json'])).json().steps).toEqual([]);

  const n3 = lab.host('n3');
  await n3.run(sh`systemctl stop kubelet; pkill -KILL -x etcd`);
  expect((await requorum(['diagnose', '--json'])).json().findings[0].id).toBe('member-down');
  await expectOutcome(requorum(['recover', ...YES]));

  await n3.run(sh`systemctl stop kubelet; pkill -KILL -x etcd; rm -r /var/lib/etcd/member`);
  expect((await requorum(['diagnose', '--json'])).json().findings[0].id).toBe('member-wiped');
  await expectOutcome(requorum(['recover', ...YES]));
  await expectControlPlane(drill, ['n1', 'n2', 'n3']);
});

test('a replacement without kubeadm is handed to Kubespray, and a gone host is cleaned up later @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('kubeadm-quorum-lost');
  const { lab, requorum } = drill;
  await reinstall(lab.host('n4'));
  const choices = ['--replace', 'n1=n4', '--remove', 'n2', '--confirm-off'];
  expect((await requorum(['plan', ...choices])).stdout).toContain(
    'n4 will not be joined to Kubernetes, because it lacks',
  );
  const report = await expectOutcome(requorum(['recover', ...choices, ...YES]), 'partial');
  expect(report.followUps.map(({ command }) => command)).toContain(
    `ansible-playbook -i ${drill.connect.inventory} --become cluster.yml`,
  );

  // A host that was off comes back. Its clean-up was skipped, and can be done now, twice over.
  const n2 = lab.host('n2');
  await n2.powerOn();
  await expect.poll(() => n2.run(sh`pgrep -c kube-scheduler`).catch(() => '')).toBe('1\n');
  const cleaned = await expectOutcome(requorum(['resume', ...YES]), 'partial');
  expect(['etcd/retire/n2', 'kubernetes/retire/n2'].map((id) => statusOf(cleaned, id))).toEqual(['done', 'done']);
  await expectOutcome(requorum(['resume', ...YES]), 'partial');
  expect(await n2.run(sh`pgrep '^(etcd|kube)' || true`)).toBe('');
  await expectControlPlane(drill, ['n3']);
  const diagnosis = await requorum(['diagnose']);
  expect(diagnosis.code, diagnosis.stdout).toBe(0);
});

test('a rebuild that fails before the swap is undone, and the control plane runs again @long', async ({
  startDrill,
}) => {
  const drill = await startDrill('kubeadm-quorum-lost');
  const { lab, requorum } = drill;
  const n3 = lab.host('n3');
  const files = async () => (await configurationOf([n3]))[0].replace(/.*\/var\/lib\/requorum.*\n/g, '');
  const before = await files();
  await n3.write('/usr/local/sbin/ctr', '#!/bin/sh\necho the image is gone >&2; exit 1', { mode: 0o755 });
  const failed = (await requorum(['recover', '--remove', 'n1', '--remove', 'n2', '--confirm-off', ...YES])).json();
  expect(['etcd/force-copy', 'kubernetes/addresses/n3'].map((id) => statusOf(failed, id))).toEqual(['failed', 'done']);
  expect(await n3.run(sh`ls /etc/kubernetes/manifests`)).toBe('');

  expect((await requorum(['undo', ...YES])).code).toBe(0);
  expect(await files()).toBe(before);
  await expect.poll(() => n3.run(sh`pgrep -cx 'etcd|kube-scheduler'`).catch(() => '')).toBe('2\n');
});

test('deleted data is rescued from its container, and other schedulers keep running @long', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('kubeadm-healthy');
  const { lab, requorum } = drill;
  const n3 = lab.host('n3');
  const image = (await n3.run(sh`sed -n 's/^ *image: //p' /etc/kubernetes/manifests/kube-scheduler.yaml`)).trim();
  const path = '/etc/kubernetes/scheduler.conf';
  const command = ['kube-scheduler', `--kubeconfig=${path}`, '--secure-port=0', '--leader-elect=false'];
  const scheduler = (name: string) =>
    stringify({
      ...{ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'kube-system' } },
      spec: {
        ...{ nodeName: 'n3', hostNetwork: true, automountServiceAccountToken: false },
        containers: [{ name: 'kube-scheduler', image, command, volumeMounts: [{ name: 'login', mountPath: path }] }],
        volumes: [{ name: 'login', hostPath: { path } }],
      },
    });
  await n3.write('/root/ordinary.yaml', scheduler('kube-scheduler-ordinary'));
  await drill.kubectl(sh`create -f /root/ordinary.yaml`, n3);
  await n3.write('/etc/kubernetes/manifests/second.yaml', scheduler('kube-scheduler-2'));
  const others = () => n3.run(sh`pgrep -f '^kube-scheduler.*--secure-port=0' || true`);
  await expect.poll(others, { timeout: 120_000 }).toMatch(/^\d+\n\d+\n$/);
  const before = await others();

  await Promise.all([lab.host('n1').powerOff(), lab.host('n2').powerOff()]);
  await n3.run(sh`rm -r /var/lib/etcd/member`);
  const choices = ['--remove', 'n1', '--remove', 'n2', '--confirm-off', '--accept-data-loss'];
  const report = await expectOutcome(requorum(['recover', ...choices, ...YES]));
  expect(['etcd/rescue/n3', 'kubernetes/stop/n3'].map((id) => statusOf(report, id))).toEqual(['done', 'done']);
  expect(await others()).toBe(before);
  await expectControlPlane(drill, ['n3']);
  const journal = readFileSync(join(home, 'runs', `${report.run}.jsonl`), 'utf8');
  const id = /kube-scheduler runs in the new container (\w{12})/.exec(journal)?.[1];
  expect(await n3.run(sh`ls /var/log/containers`)).toContain(`kube-scheduler-n3_kube-system_kube-scheduler-${id}`);
});
