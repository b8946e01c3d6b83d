import { ADMIN_KUBECONFIG } from '../../../shared/model';
import { sh, type Script } from '../../host';
import { DrillEtcd, type EtcdAccess } from '../etcd';
import type { LabHost } from '../host';
import { adminFiles } from '../kubespray/files';
import type { Lab } from '../lab';
import { together, type Progress } from '../machine';
import { scenario, writeInventory, type Drill, type Fault, type Scenario } from '../scenario';
import { addHosts, savedCluster, type Topology } from './cluster';
import { bootNode } from './disks';
import { kubectl, untilReady, type Nodes } from './install';

/** Control-plane hosts n1 to n3, the worker w1, and the spares n4 and n5, which have Kubernetes' programs only. */
export interface KubernetesDrill extends Drill, Nodes {
  /** Runs kubectl against one host's API server. Default: the first of n1 to n3 that is on. */
  kubectl(words: Script, host?: LabHost): Promise<string>;
  /** Writes the inventory again, with every host of the lab and these variables added. */
  setVariables(variables: object): Promise<void>;
}

const STACKED: EtcdAccess = {
  tlsFiles: () => ({
    ca: '/etc/kubernetes/pki/etcd/ca.crt',
    cert: '/etc/kubernetes/pki/etcd/healthcheck-client.crt',
    key: '/etc/kubernetes/pki/etcd/healthcheck-client.key',
  }),
  // The host has no etcdctl, but its running container does.
  etcdctl: sh`"/proc/$(pgrep -xo etcd)/root/usr/local/bin/etcdctl"`,
};

/** Without a load balancer, Kubespray points each control-plane host's admin.conf at that host itself. */
const USE_OWN_API_SERVER = sh`sed -i 's#server: .*#server: https://127.0.0.1:6443#' ${ADMIN_KUBECONFIG}`;

async function build(lab: Lab, topology: Topology, progress: Progress): Promise<KubernetesDrill> {
  const saved = await savedCluster(lab, topology, progress);
  progress('Starting Kubernetes');
  const nodes = await addHosts(lab, topology, saved);
  const { controlPlanes, worker } = nodes;
  await together(lab.hosts.map(bootNode));
  await untilReady(nodes);
  if (topology === 'kubespray') await together(controlPlanes.map((host) => host.run(USE_OWN_API_SERVER)));

  const etcd = await DrillEtcd.open(controlPlanes, topology === 'stacked' ? STACKED : { tlsFiles: adminFiles });
  await etcd.write(100);

  const groups = { kube_control_plane: controlPlanes, etcd: controlPlanes, kube_node: [worker] };
  const variables = { etcd_deployment_type: topology === 'stacked' ? 'kubeadm' : 'host' };
  return {
    lab,
    etcd,
    member: etcd.member,
    ...nodes,
    connect: await writeInventory(lab, groups, variables),
    kubectl: (words, host) => kubectl(host ?? controlPlanes.find(({ isOn }) => isOn) ?? controlPlanes[0], words),
    setVariables: async (more) => void (await writeInventory(lab, groups, Object.assign(variables, more))),
  };
}

/** A scenario on a whole Kubernetes cluster, started from saved disks. */
export function kubernetes(
  description: string,
  topology: Topology,
  ...faults: Fault<KubernetesDrill>[]
): Scenario<KubernetesDrill> {
  return scenario(description, (lab, progress) => build(lab, topology, progress), faults);
}
