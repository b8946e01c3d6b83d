import { RequorumError } from '../../shared/errors';
import { countOf } from '../../shared/words';
import type { DrillEtcd, Members } from './etcd';
import type { LabHost } from './host';
import { baseImage, etcdLayer, type EtcdVersion } from './images';
import { installKubesprayEtcd } from './kubespray/cluster';
import type { Settings } from './kubespray/files';
import type { Lab } from './lab';
import { together, type Progress } from './machine';
import { scenario, writeInventory, type Drill, type Fault, type Scenario } from './scenario';

export interface Layout {
  /** A count, for hosts named n1, n2 and so on, or the names. */
  members?: number | string[];
  /** Blank hosts, numbered on from the members or named. */
  spares?: number | string[];
  version?: EtcdVersion;
  /** Added to /etc/etcd.env, or replacing its lines. */
  settings?: Settings;
  /** Starts etcd on running hosts that have its programs, and writes the first keys. Default: as Kubespray does. */
  install?: (members: Members, settings?: Settings) => Promise<DrillEtcd>;
  /** The inventory's. */
  variables?: object;
}

type EtcdOnlyDrill = Drill & { spares: LabHost[] };

function namesOf(hosts: number | string[], before: number): string[] {
  return typeof hosts === 'number' ? Array.from({ length: hosts }, (_, index) => `n${before + index + 1}`) : hosts;
}

async function build(lab: Lab, layout: Layout, progress: Progress): Promise<EtcdOnlyDrill> {
  const { install = installKubesprayEtcd, variables = { etcd_deployment_type: 'host' } } = layout;
  await baseImage(progress);
  const layers = [await etcdLayer(layout.version ?? '3.5', progress)];
  const memberNames = namesOf(layout.members ?? 3, 0);
  const spareNames = namesOf(layout.spares ?? 0, memberNames.length);

  progress(`Booting ${countOf(memberNames.length + spareNames.length, 'host')}`);
  const [first, ...others] = await lab.boot(memberNames, { layers });
  if (!first) throw new RequorumError('input', 'A drill needs at least one etcd member.');
  progress('Installing etcd');
  // The spares boot while the members wait for their first election.
  const [etcd, spares] = await together([install([first, ...others], layout.settings), lab.boot(spareNames)]);
  const connect = await writeInventory(lab, { etcd: etcd.members }, variables);
  return { lab, connect, etcd, spares, member: etcd.member };
}

/** A scenario on etcd under systemd, with no Kubernetes. Whoever starts it may override its layout. */
export function etcdOnly(description: string, layout: Layout, ...faults: Fault[]): Scenario<EtcdOnlyDrill, Layout> {
  return scenario(description, (lab, progress, overrides) => build(lab, { ...layout, ...overrides }, progress), faults);
}
