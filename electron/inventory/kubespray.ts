import type { Role } from '../../shared/model';
import type { Graph } from './graph';

const ROLE_GROUPS: [Role, string][] = [
  ['etcd', 'etcd'],
  ['control-plane', 'kube_control_plane'],
  ['worker', 'kube_node'],
  ['bastion', 'bastion'],
];
export const ROLES = ROLE_GROUPS.map(([role]) => role);
const CLUSTER_GROUPS = ['kube_control_plane', 'kube_node', 'calico_rr'];
const RENAMED_GROUPS = [...CLUSTER_GROUPS, 'k8s_cluster', 'no_floating', 'etcd'];

/** The name that today's Kubespray has for a group: `kube-master` is `kube_control_plane`. */
export function currentName(group: string): string {
  return group.toLowerCase().replaceAll('-', '_').replace('kube_master', 'kube_control_plane');
}

export function isBrokenGroup(group: string): boolean {
  return /^broken_(etcd|kube_control_plane)$/.test(currentName(group));
}

/** A host in `broken_etcd` is, or was, an etcd host. */
export function rolesOf(host: string, groups: string[]): Role[] {
  const names = groups.map((group) => currentName(group).replace(isBrokenGroup(group) ? 'broken_' : '', ''));
  if (host === 'bastion') names.push(host);
  return ROLE_GROUPS.filter(([, group]) => names.includes(group)).map(([role]) => role);
}

/** Kubespray does this at the start of every play, so variables of these groups apply even if the inventory lacks them. */
export function addDynamicGroups(graph: Graph): void {
  const joins = [...graph.groups.values()].flatMap((group) => {
    const name = currentName(group.name);
    const targets = [
      ...(name !== group.name && RENAMED_GROUPS.includes(name) ? [name] : []),
      ...(CLUSTER_GROUPS.includes(name) ? ['k8s_cluster'] : []),
    ];
    return targets.map((target) => ({ target, hosts: graph.hostsOf(group) }));
  });
  for (const { target, hosts } of joins) {
    const group = graph.declare(target, null);
    for (const host of hosts.flatMap((name) => graph.hosts.get(name) ?? [])) graph.join(host, group);
  }
}
