import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { ConnectOptions } from '../../shared/model';
import type { DrillEtcd } from './etcd';
import type { LabHost } from './host';
import type { Lab } from './lab';
import type { Progress } from './machine';

export interface Drill {
  lab: Lab;
  connect: ConnectOptions & { inventory: string };
  etcd: DrillEtcd;
  member: DrillEtcd['member'];
}

export type Fault<Made extends Drill = Drill> = (drill: Made) => Promise<unknown>;

export interface Scenario<Made extends Drill = Drill, Options = never> {
  description: string;
  /** Builds the cluster in an empty, linked lab, and breaks it. */
  start(lab: Lab, progress: Progress, options?: Options): Promise<Made>;
}

/** A scenario that builds a healthy cluster, and then applies the faults in turn. */
export function scenario<Made extends Drill, Options = never>(
  description: string,
  build: Scenario<Made, Options>['start'],
  faults: Fault<Made>[],
): Scenario<Made, Options> {
  return {
    description,
    async start(lab, progress, options) {
      const drill = await build(lab, progress, options);
      if (faults.length > 0) progress('Breaking the cluster');
      for (const fault of faults) await fault(drill);
      return drill;
    },
  };
}

type Groups = Partial<Record<'etcd' | 'kube_control_plane' | 'kube_node', LabHost[]>>;

/** Writes a Kubespray inventory of the lab's hosts. Those in no group are spares. */
export async function writeInventory(lab: Lab, groups: Groups, variables: object): Promise<Drill['connect']> {
  const folder = join(lab.folder, 'inventory');
  const inventory = join(folder, 'inventory.ini');
  const sections = {
    all: lab.hosts.map(({ name, address }) => `${name} ansible_host=${address} ip=${address}`),
    kube_control_plane: groups.kube_control_plane?.map((host) => host.name) ?? [],
    etcd: groups.etcd?.map((host) => host.name) ?? [],
    kube_node: groups.kube_node?.map((host) => host.name) ?? [],
  };
  const blocks = Object.entries(sections).map(([name, entries]) => [`[${name}]`, ...entries, ''].join('\n'));
  await mkdir(join(folder, 'group_vars', 'all'), { recursive: true });
  await writeFile(inventory, blocks.join('\n'));
  await writeFile(join(folder, 'group_vars', 'all', 'all.yml'), stringify({ cluster_name: 'drill', ...variables }));
  // The operator's own SSH settings could send a drill's address through a jump host, to a real machine.
  const sshConfig = join(lab.folder, 'ssh_config');
  // Named here, the port beats any remote_port in the operator's ansible.cfg.
  await writeFile(sshConfig, 'Port 22\n');
  return { inventory, ...lab.login, sshConfig };
}

/** The command-line flags that reach a drill. */
export function connectFlags({ inventory, user, privateKey, knownHosts, sshConfig }: ConnectOptions): string[] {
  const flags = {
    '-i': inventory,
    '-u': user,
    '--private-key': privateKey,
    '--known-hosts': knownHosts,
    '--ssh-config': sshConfig,
  };
  return Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
}
