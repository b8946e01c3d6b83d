import { isLoopback } from '../../addresses';
import {
  COMPONENTS,
  type AddressHolder,
  type ControlPlaneFacts,
  type KubernetesFacts,
  type Observation,
  type StoredFacts,
} from '../../model';
import { factsOf } from '../etcd';
import { traitsOf } from '../supervisors';

export type NodeOnHost = KubernetesFacts & { host: string };
export type ControlPlane = NodeOnHost & ControlPlaneFacts;

/** The hosts that answered, and have joined the cluster or run a part of its control plane. */
export function nodesIn({ hosts }: Pick<Observation, 'hosts'>): NodeOnHost[] {
  return hosts.flatMap(({ name, kubernetes }) =>
    kubernetes?.nodeName || kubernetes?.controlPlane?.running.length ? { ...kubernetes, host: name } : [],
  );
}

export function controlPlanesIn({ hosts }: Pick<Observation, 'hosts'>): ControlPlane[] {
  const nodes = nodesIn({ hosts: hosts.filter(({ kubernetes }) => kubernetes?.controlPlane) });
  return nodes.flatMap((node) => (node.controlPlane ? { ...node, ...node.controlPlane } : []));
}

/** One host that cannot reach the endpoint may be cut off itself, so every host that uses it must have failed to. */
export function isDead(observation: Pick<Observation, 'hosts'>, endpoint: ControlPlaneFacts['endpoint']): boolean {
  if (endpoint?.answers !== false || isLoopback(endpoint.address)) return false;
  return controlPlanesIn(observation).every(
    ({ endpoint: other }) => other?.address !== endpoint.address || other.answers === false,
  );
}

/** What the cluster holds about itself, and the host that read it. An API server that is ready is believed first. */
export function storedIn(observation: Pick<Observation, 'hosts'>): (StoredFacts & { host: string }) | null {
  const readers = controlPlanesIn(observation).filter(({ stored }) => stored);
  const reader = readers.find(({ apiServerReady }) => apiServerReady) ?? readers[0];
  return reader?.stored ? { ...reader.stored, host: reader.host } : null;
}

/** Every file and ConfigMap that holds addresses. `host` is null for a ConfigMap. */
export function holdersIn(observation: Observation): (AddressHolder & { host: string | null })[] {
  return [
    ...nodesIn(observation).flatMap(({ host, holders }) => holders.map((holder) => ({ ...holder, host }))),
    ...(storedIn(observation)?.holders.map((holder) => ({ ...holder, host: null })) ?? []),
  ];
}

export function hasStackedEtcd(observation: Observation, host: string): boolean {
  return factsOf(observation, host)?.etcd.some((etcd) => traitsOf(etcd).followsKubelet) ?? false;
}

export function isStacked(observation: Observation): boolean {
  return controlPlanesIn(observation).some(({ host }) => hasStackedEtcd(observation, host));
}

export function isWell({ apiServerReady, running }: ControlPlane): boolean {
  return apiServerReady === true && running.length === COMPONENTS.length;
}
