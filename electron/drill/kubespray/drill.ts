import { countOf } from '../../../shared/words';
import type { LabHost } from '../host';
import { baseImage, etcdLayer } from '../images';
import type { Lab } from '../lab';
import { together, type Progress } from '../machine';
import { scenario, writeInventory, type Drill, type Scenario } from '../scenario';
import { installEtcd, type EtcdOptions, type KubesprayEtcd } from './cluster';

interface KubesprayOptions extends EtcdOptions {
  /** A count, for hosts named n1, n2 and so on, or the names. Default: 3. */
  members?: number | string[];
  /** Blank hosts, numbered on from the members or named. Default: none. */
  spares?: number | string[];
}

interface KubesprayDrill extends Drill {
  etcd: KubesprayEtcd;
  events: KubesprayEtcd | null;
  spares: LabHost[];
  /** The member at this place in the inventory, from 1. */
  member(place: number): LabHost;
}

export type Fault = (drill: KubesprayDrill) => Promise<unknown>;

function namesOf(hosts: number | string[], before: number): string[] {
  return typeof hosts === 'number' ? Array.from({ length: hosts }, (_, index) => `n${before + index + 1}`) : hosts;
}

async function build(lab: Lab, options: KubesprayOptions, progress: Progress): Promise<KubesprayDrill> {
  await baseImage(progress);
  const layers = [await etcdLayer(options.version ?? '3.5', progress)];
  const memberNames = namesOf(options.members ?? 3, 0);
  const spareNames = namesOf(options.spares ?? 0, memberNames.length);

  progress(`Booting ${countOf(memberNames.length + spareNames.length, 'host')}`);
  const members = await lab.boot(memberNames, { layers });
  progress('Installing etcd');
  // The spares boot while the members wait for their first election.
  const installing = installEtcd(members, options);
  const booting = lab.boot(spareNames);
  await together<unknown>([installing, booting]);

  const variables = { etcd_deployment_type: 'host', ...(options.events && { etcd_events_cluster_setup: true }) };
  const connect = await writeInventory(lab, { etcd: members }, variables);
  const member = (place: number): LabHost => lab.host(memberNames[place - 1] ?? `member ${place}`);
  return { lab, connect, ...(await installing), spares: await booting, member };
}

/** A scenario on etcd under systemd. Whoever starts it may override its layout. */
export function kubespray(
  description: string,
  layout: KubesprayOptions,
  ...faults: Fault[]
): Scenario<KubesprayDrill, KubesprayOptions> {
  return scenario(description, (lab, progress, overrides) => build(lab, { ...layout, ...overrides }, progress), faults);
}
