import { join } from 'node:path';
import { cached } from '../cache';
import { etcdLayer } from '../images';
import type { Lab } from '../lab';
import { together, type Progress } from '../machine';
import { addNode, blankNode, bootNode, inBuildLab, saveNode } from './disks';
import { kubernetesLayer } from './image';
import { installStacked, untilReady, type Nodes } from './install';
import { installKubespray } from './kubespray';

export type Topology = 'stacked' | 'kubespray';

/** Raise this when an installer changes what it leaves on the disks. */
const DISKS_VERSION = 2;
const CONTROL_PLANES = ['n1', 'n2', 'n3'] as const;
const SPARES = ['n4', 'n5'];
const WORKER = 'w1';

/** Adds the hosts in the order that fixes their addresses. With `saved`, the cluster's own get those disks. */
export async function addHosts(lab: Lab, topology: Topology, saved: string | null): Promise<Nodes> {
  const [software, blank, etcd] = await Promise.all([kubernetesLayer(), blankNode(lab), etcdLayer('3.5')]);
  for (const name of [...CONTROL_PLANES, ...SPARES, WORKER]) {
    const hasEtcd = topology === 'kubespray' && CONTROL_PLANES.some((member) => member === name);
    const layers = hasEtcd ? [etcd, software] : [software];
    if (saved === null || SPARES.includes(name)) await addNode(lab, name, layers, blank);
    else await addNode(lab, name, [join(saved, name, 'layer'), ...layers], join(saved, name, 'bound'));
  }
  const [first, ...others] = CONTROL_PLANES;
  return { controlPlanes: [lab.host(first), ...others.map((name) => lab.host(name))], worker: lab.host(WORKER) };
}

/** The disks of a healthy cluster, installed once for the whole machine. */
export async function savedCluster(owner: Lab, topology: Topology, progress: Progress): Promise<string> {
  const blank = await blankNode(owner, progress);
  // The disks' certificates last a year.
  const season = Math.floor(Date.now() / (180 * 86_400_000));
  return cached(`kubernetes-${topology}`, [blank, owner.subnet, season, DISKS_VERSION].join(), (folder) =>
    inBuildLab(owner, async (lab) => {
      progress('Installing Kubernetes. This takes about two minutes, and only once');
      const nodes = await addHosts(lab, topology, null);
      const hosts = [...nodes.controlPlanes, nodes.worker];
      await together(hosts.map(bootNode));
      await (topology === 'stacked' ? installStacked(nodes) : installKubespray(nodes));
      await untilReady(nodes);
      await together(hosts.map((host) => host.powerOff()));
      for (const host of hosts) await saveNode(lab, host, join(folder, host.name));
    }),
  );
}
