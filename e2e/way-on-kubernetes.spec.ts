import { sh } from '../electron/host';
import { expect, expectOutcome, test, YES } from './support/fixtures';
import { expectControlPlane, expectForgotten, KUBERNETES_TIMEOUT } from './support/kubernetes';
import { breakOff } from './support/steer';

test.setTimeout(KUBERNETES_TIMEOUT);

for (const layout of ['kubeadm', 'kubespray'] as const) {
  test(`${layout}: the endpoint is swapped for a spare, and another is added @long`, async ({ startDrill }) => {
    const drill = await startDrill(`${layout}-healthy`);
    await expectOutcome(drill.requorum(['recover', '--retire', 'n1', '--add', 'n4', '--add', 'n5', ...YES]));
    await expectControlPlane(drill, ['n2', 'n3', 'n4', 'n5']);
    await expectForgotten(drill, ['n1'], ['n2', 'n3', 'n4', 'n5', 'w1']);
    expect(await drill.lab.host('n1').run(sh`pgrep '^(etcd|kube.*)$' || true`)).toBe('');
    if (layout === 'kubeadm') return;
    const added = drill.lab.host('n5').address;
    expect(await drill.worker.read('/etc/nginx/nginx.conf')).toContain(`server ${added}:6443;`);
    expect(await drill.lab.host('n2').read('/etc/kubernetes/manifests/kube-apiserver.yaml')).toContain(`${added}:2379`);
  });

  test(`${layout}: a colleague finishes a rebuild that left the control plane stopped, and fences a host that returns @long`, async ({
    startDrill,
  }) => {
    const drill = await startDrill(`${layout}-quorum-lost`);
    const gone = [
      { host: 'n1', replacement: 'n4' },
      { host: 'n2', replacement: null },
    ];
    await breakOff(drill, { gone, confirmOff: true }, 'etcd/start/n3');
    await expectOutcome(drill.requorum(['recover', ...YES]));
    await expectControlPlane(drill, ['n3', 'n4']);
    await expectForgotten(drill, ['n1', 'n2'], ['n3', 'n4', 'w1']);

    const returned = drill.lab.host('n2');
    await returned.powerOn();
    await expectOutcome(drill.requorum(['recover', ...YES]));
    expect(await returned.run(sh`pgrep '^(etcd|kube.*)$' || true`)).toBe('');
    await expectControlPlane(drill, ['n3', 'n4']);
    expect((await drill.requorum(['diagnose'])).code).toBe(0);
  });
}

test('after a restore by hand under kubeadm, no kubelet is restarted on the old data @long', async ({ startDrill }) => {
  const drill = await startDrill('kubeadm-healthy');
  const { etcd, lab, requorum } = drill;
  const n1 = lab.host('n1');
  await etcd.etcdctl(n1, ['snapshot', 'save', '/var/lib/etcd/snapshot.db']);
  await n1.run(
    sh`/proc/$(pgrep -x etcd)/root/usr/local/bin/etcdutl snapshot restore /var/lib/etcd/snapshot.db --data-dir /var/lib/etcd/restored`,
  );
  for (const host of etcd.members) await host.run(sh`systemctl stop kubelet; pkill -KILL -x etcd`);
  await n1.run(
    sh`rm -r /var/lib/etcd/member; mv /var/lib/etcd/restored/member /var/lib/etcd/; systemctl start kubelet`,
  );
  await etcd.gateway.caughtUp([n1]);
  expect((await requorum(['plan', '--json'])).json()).toMatchObject({ steps: [], choicesNeeded: [{ kind: 'keep' }] });
  await expectOutcome(requorum(['recover', '--keep', 'n1', '--accept-data-loss', ...YES]));
  await expectControlPlane(drill, ['n1', 'n2', 'n3']);
});
