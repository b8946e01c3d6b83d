import { sh } from '../../host';
import { Gateway } from '../gateway';
import type { LabHost } from '../host';
import type { DrillEtcd } from '../scenario';
import { ETCD_TAG } from './host-files';
import { initAndJoin, initConfiguration, type Nodes } from './install';

const FILES = {
  ca: '/etc/kubernetes/pki/etcd/ca.crt',
  cert: '/etc/kubernetes/pki/etcd/healthcheck-client.crt',
  key: '/etc/kubernetes/pki/etcd/healthcheck-client.key',
};

/** Plain kubeadm: etcd in static pods with its default timers, and the first node as the endpoint. */
export async function installStacked(nodes: Nodes): Promise<void> {
  const [first] = nodes.controlPlanes;
  await first.write('/root/init.yaml', initConfiguration(first, { etcd: { local: { imageTag: ETCD_TAG } } }));
  await initAndJoin(nodes, '/root/init.yaml');
}

export async function stackedEtcd({ controlPlanes: members }: Nodes): Promise<DrillEtcd> {
  const [first] = members;
  const tls = { ca: await first.read(FILES.ca), cert: await first.read(FILES.cert), key: await first.read(FILES.key) };
  // The host has no etcdctl, but its running container does.
  const etcdctl = (host: LabHost, args: string[]): Promise<string> =>
    host.run(sh`
      "/proc/$(pgrep -xo etcd)/root/usr/local/bin/etcdctl" --endpoints https://127.0.0.1:2379 \\
        --cacert ${FILES.ca} --cert ${FILES.cert} --key ${FILES.key} ${args}`);
  return { members, gateway: new Gateway(tls), keys: new Map(), etcdctl };
}
