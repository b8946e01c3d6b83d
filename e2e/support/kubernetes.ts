import { expect } from '@playwright/test';
import type { LabHost } from '../../electron/drill/host';
import type { KubernetesDrill } from '../../electron/drill/kubeadm/drill';
import { WITNESS } from '../../electron/drill/kubeadm/install';
import { sh, type Script } from '../../electron/host';
import { endPods } from '../../electron/kubernetes/static-pods';
import { expectHealthy } from './cluster';

/** The first use of a topology installs it, which takes minutes. */
export const KUBERNETES_TIMEOUT = 900_000;

/** Judged with the hosts' own kubectl and etcdctl: exactly these hosts make the control plane, and it works. */
export async function expectControlPlane(drill: KubernetesDrill, names: string[], members = names) {
  const hosts = names.map((name) => drill.lab.host(name));
  const [first] = hosts;
  await expectHealthy(
    drill.etcd,
    members.map((name) => drill.lab.host(name)),
  );
  const secret = sh`get secret ${WITNESS.name} -o ${'go-template={{.data.value | base64decode}}'}`;
  for (const host of hosts) {
    expect(await drill.kubectl(secret, host), host.name).toBe(WITNESS.value);
    // With no server given, this goes to the endpoint in the host's own kubeconfig.
    expect(await host.run(sh`kubectl --kubeconfig /etc/kubernetes/admin.conf get --raw /readyz`)).toBe('ok');
  }
  const nodes = (await drill.kubectl(sh`get nodes --no-headers`, first)).trim().split('\n');
  expect(nodes.map((row) => row.split(/\s+/, 2).join(' '))).toEqual(
    [...names, 'w1'].sort().map((name) => `${name} Ready`),
  );
  const renewal = () => drill.kubectl(sh`-n kube-node-lease get lease w1 -o jsonpath={.spec.renewTime}`, first);
  await expect.poll(renewal).not.toBe(await renewal());

  // Only a controller manager at work gives a new namespace its service account.
  const namespace = `after-${Date.now()}`;
  await drill.kubectl(sh`create namespace ${namespace}`, first);
  await expect.poll(() => drill.kubectl(sh`-n ${namespace} get serviceaccounts -o name`, first)).toContain('default');
  await expectNoToken(drill, first);
}

export async function expectNoToken(drill: KubernetesDrill, host: LabHost) {
  expect(
    await drill.kubectl(sh`get secrets -A --field-selector type=bootstrap.kubernetes.io/token -o name`, host),
  ).toBe('');
}

/** No ConfigMap, and no file that a program on these hosts reads its servers from, leads to the gone hosts. */
export async function expectForgotten(drill: KubernetesDrill, gone: string[], staying: string[]) {
  const ports = gone.map((name) => `${drill.lab.host(name).address}:(6443|2379)`).join('|');
  const hosts = staying.map((name) => drill.lab.host(name));
  expect(await drill.kubectl(sh`get configmaps -A -o yaml`, hosts[0])).not.toMatch(new RegExp(ports));
  for (const host of hosts) {
    expect(await host.run(sh`grep -rsE ${ports} /etc/kubernetes /etc/nginx || true`), host.name).toBe('');
  }
}

/** The control plane's processes and every file of its configuration. */
export function configurationOf(hosts: LabHost[]) {
  const script = sh`find /etc/kubernetes /etc/nginx /var/lib/requorum -type f -exec sha256sum {} + 2>/dev/null | sort`;
  return Promise.all(hosts.filter(({ isOn }) => isOn).map((host) => host.run(script)));
}

/** Runs a script while etcd's static pod is down, and lets it start again. */
export function whilePodStopped(host: LabHost, script: Script) {
  return host.run(
    sh`
      systemctl stop kubelet
      ${endPods(['etcd'], 1)}
      ${script}
      systemctl start --no-block kubelet`,
    { timeoutMs: 100_000 },
  );
}
