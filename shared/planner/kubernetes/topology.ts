import { ADMIN_KUBECONFIG, type ApiServer } from '../../model';
import { allMembers, labelOf } from '../../queries/etcd';
import { directoryOf } from '../../queries/kubernetes/directory';
import {
  controlPlanesIn,
  hasStackedEtcd,
  isStacked,
  nodesIn,
  type ControlPlane,
  type NodeOnHost,
} from '../../queries/kubernetes/nodes';
import { openIntent } from '../../queries/record';
import { sawOtherData } from '../conflicting-data';
import type { Draft } from '../draft';
import { partsOf } from '../planned-changes';

export interface GoneHost {
  name: string;
  replacement: string | null;
  addresses: string[];
  hadControlPlane: boolean;
}

/** Who is who on the Kubernetes side, given the operator's choices. */
export interface Topology {
  /** Control-plane hosts that answer and stay. */
  survivors: ControlPlane[];
  /** Control-plane hosts whose own etcd the plan leaves down, so that their API servers cannot become ready. */
  stranded: string[];
  workers: NodeOnHost[];
  gone: GoneHost[];
  /** Hosts that become a control plane, and take nobody's place. */
  added: string[];
  /** Hosts that may run Kubernetes, that SSH did not reach, and that nobody declared gone. */
  unreached: { name: string; why: string; hadControlPlane: boolean }[];
}

export function topologyOf(draft: Draft): Topology {
  const { assessment, choices, recoveries } = draft;
  const added = choices.add.filter((host) => partsOf(draft, host).isControlPlane);
  const { addressesOf, hadControlPlane, isInControlPlane } = directoryOf(assessment);
  // A host that lost only its own etcd service keeps its control plane.
  const intact = controlPlanesIn(assessment).filter(({ host }) => !hasStackedEtcd(assessment, host));
  const gone = choices.gone.filter(
    ({ host, replacement }) => host !== replacement || !intact.some((one) => one.host === host),
  );
  const leaving = new Set(gone.map(({ host }) => host));
  const arriving = new Set(gone.map(({ replacement }) => replacement));
  const nodes = nodesIn(assessment).filter(({ host }) => !leaving.has(host));
  // An address that a host which stays has too is not stale.
  const staying = assessment.hosts.filter(({ name }) => !leaving.has(name) && !arriving.has(name));
  const inUse = new Set(staying.flatMap(({ system }) => system?.addresses ?? []));
  const roles = new Map(assessment.inventory.hosts.map((host) => [host.name, host.roles]));
  // A replacement whose join broke off has manifests too. One that takes over only etcd keeps its control plane.
  const joining = [...added, ...gone.filter(({ host }) => hadControlPlane(host)).map(({ replacement }) => replacement)];
  const planes = controlPlanesIn(assessment).filter(
    ({ host, apiServerReady }) => !leaving.has(host) && (apiServerReady || !joining.includes(host)),
  );
  const leftDown = isStacked(assessment)
    ? recoveries.flatMap(({ untouched, outsiders }) => [...untouched, ...outsiders])
    : [];
  const stranded = planes.map(({ host }) => host).filter((host) => leftDown.some((member) => member.host === host));
  return {
    survivors: planes.filter(({ host }) => !stranded.includes(host)),
    stranded,
    added,
    workers: nodes.filter(({ isControlPlane }) => !isControlPlane),
    gone: gone.map(({ host, replacement }) => ({
      name: host,
      replacement,
      addresses: addressesOf(host).filter((address) => !inUse.has(address)),
      hadControlPlane: hadControlPlane(host),
    })),
    unreached: assessment.hosts.flatMap(({ name, failure }) => {
      if (!failure || leaving.has(name)) return [];
      const isControlPlane = isInControlPlane(name);
      const isNode = isControlPlane || roles.get(name)?.includes('worker');
      return isNode ? { name, why: failure.message, hadControlPlane: isControlPlane } : [];
    }),
  };
}

type Server = Pick<ApiServer, 'host' | 'url' | 'certificatesDir'>;

export function apiOf({ choices }: Draft, { host, url, certificatesDir }: Server): ApiServer {
  const kubeconfig = choices.kubeconfig ?? { host, path: ADMIN_KUBECONFIG };
  return { host, url, certificatesDir, kubeconfig, context: choices.context ?? null };
}

/** The control-plane host that the cluster is asked through: the first that is to be ready. */
export function primaryOf(draft: Draft, { survivors }: Topology): ControlPlane | undefined {
  return survivors.find(({ host }) => host === draft.recoveries[0]?.result?.anchor.host) ?? survivors[0];
}

/** What each host has to wait for, of `steps`. None waits for a worker but that worker: there may be thousands. */
export function waitsAmong({ plan }: Draft, topology: Topology, steps: string[]): (host: string) => string[] {
  const unreached = topology.unreached.flatMap(({ name, hadControlPlane }) => (hadControlPlane ? [] : name));
  const own = new Map<string | null | undefined, string[]>();
  for (const worker of [...topology.workers.map(({ host }) => host), ...unreached]) own.set(worker, []);
  const hosts = new Map(plan.steps.map(({ id, host }) => [id, host]));
  const common: string[] = [];
  for (const id of steps) (own.get(hosts.get(id)) ?? common).push(id);
  return (host) => [...common, ...(own.get(host) ?? [])];
}

export function isMember({ assessment }: Draft, name: string): boolean {
  return allMembers(assessment).some((member) => labelOf(member) === name);
}

/** The main cluster's data goes back to one copy, so every cache of it must go. */
export function startsOver({ recoveries }: Draft): boolean {
  return recoveries.some(({ cluster, strategy }) => cluster.key === 'main' && strategy !== 'repair');
}

/** Whether the kubelets and controllers may have seen data that will be no more. */
export function outdatesCaches(draft: Draft): boolean {
  const followsSwap = openIntent(draft.assessment)?.clusters.some(
    ({ cluster, source }) => cluster === 'main' && source,
  );
  return (
    startsOver(draft) || followsSwap || controlPlanesIn(draft.assessment).some(({ host }) => sawOtherData(draft, host))
  );
}
