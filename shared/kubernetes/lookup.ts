import { factsOf } from '../diagnosis/lookup';
import type { Observation } from '../model/assessment';
import { addressIn, isIpAddress, isLoopback } from '../model/instance';
import type { AddressHolder, ControlPlaneFacts, KubernetesFacts, StoredFacts } from '../model/kubernetes';
import { COMPONENTS } from '../model/kubernetes';
import { heldBy, type Purpose } from './addresses';

export type NodeSighting = KubernetesFacts & { host: string };
export type ControlPlane = NodeSighting & ControlPlaneFacts;

/** The hosts that answered, and have joined the cluster or run a part of its control plane. */
export function nodesIn({ hosts }: Pick<Observation, 'hosts'>): NodeSighting[] {
  return hosts.flatMap(({ name, kubernetes }) =>
    kubernetes?.nodeName || kubernetes?.controlPlane?.running.length ? { ...kubernetes, host: name } : [],
  );
}

export function controlPlanesIn(observation: Pick<Observation, 'hosts'>): ControlPlane[] {
  return nodesIn(observation).flatMap((node) => (node.controlPlane ? { ...node, ...node.controlPlane } : []));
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

/** Every name and address by which a host, or a member without one, may be written down. */
export function addressesOf(observation: Observation, name: string): string[] {
  const lead = observation.inventory.hosts.find((host) => host.name === name);
  const members = observation.clusters
    .flatMap((cluster) => cluster.members)
    .filter((member) => (member.host ?? (member.name || member.id)) === name);
  const known = [
    ...[name, lead?.address, lead?.bindAddress, lead?.accessAddress],
    ...members.flatMap((member) => [...member.peerUrls, ...member.clientUrls].map(addressIn)),
    storedIn(observation)?.nodes.find((node) => node.name === name)?.address,
  ];
  return [...new Set(known.flatMap((address) => (address && !isLoopback(address) ? address.toLowerCase() : [])))];
}

export function hadControlPlane(observation: Observation, name: string): boolean {
  const roles = observation.inventory.hosts.find((host) => host.name === name)?.roles ?? [];
  const addresses = addressesOf(observation, name);
  const isMember = observation.clusters[0]?.members.some((member) => (member.host ?? member.name) === name);
  const isStacked = controlPlanesIn(observation).some(({ host }) => hasStackedEtcd(observation, host));
  const nodes = storedIn(observation)?.nodes ?? [];
  return (
    roles.includes('control-plane') ||
    (isStacked && isMember === true) ||
    nodes.some((node) => node.isControlPlane && addresses.includes(node.address))
  );
}

export function hasStackedEtcd(observation: Observation, host: string): boolean {
  return factsOf(observation, host)?.etcd.some(({ install }) => install.layout === 'static-pod') ?? false;
}

/**
 * Addresses that are left in a list of etcd members or API servers after their host has left the cluster.
 * A list with no current member in it is a balancer's, and says nothing.
 */
export function leftoverAddresses(observation: Observation, purpose: Exclude<Purpose, 'endpoint'>): string[] {
  const stored = storedIn(observation);
  const members = observation.clusters.flatMap((cluster) => cluster.members);
  if (!stored || observation.clusters.some(({ quorum }) => quorum !== 'held')) return [];
  const hosts =
    purpose === 'etcd'
      ? members.map((member) => member.host ?? (member.name || member.id))
      : observation.inventory.hosts
          .map(({ name }) => name)
          .filter(
            (name) => isInControlPlane(observation, name) || factsOf(observation, name)?.kubernetes?.isControlPlane,
          );
  const current = new Set([
    ...hosts.flatMap((name) => [
      ...addressesOf(observation, name),
      ...(factsOf(observation, name)?.system?.addresses ?? []),
    ]),
    ...stored.nodes.filter((node) => purpose === 'apiServers' && node.isControlPlane).map((node) => node.address),
  ]);
  const lists = holdersIn(observation)
    .map((holder) => heldBy(holder, purpose))
    .filter((list) => list.some((address) => current.has(address)));
  return [...new Set(lists.flat())].filter(
    (address) => isIpAddress(address) && !isLoopback(address) && !current.has(address),
  );
}

export function isWell({ apiServerReady, running }: ControlPlane): boolean {
  return apiServerReady === true && running.length === COMPONENTS.length;
}

/** The inventory still lists a host after its Node was deleted. Where the Nodes are known, they decide. */
export function isInControlPlane(observation: Observation, name: string): boolean {
  const addresses = addressesOf(observation, name);
  const nodes = storedIn(observation)?.nodes;
  const isNode = nodes?.some((node) => addresses.includes(node.name) || addresses.includes(node.address)) ?? true;
  return isNode && hadControlPlane(observation, name);
}
