import { isIpAddress, isLoopback } from '../../addresses';
import type { ControlPlaneFacts, Observation } from '../../model';
import { allMembers, factsOf, hostsOf, labelOf } from '../../queries/etcd';
import { addressesIn, heldBy, withPort, type Purpose } from '../../queries/kubernetes/addresses';
import { directoryOf } from '../../queries/kubernetes/directory';
import { controlPlanesIn, holdersIn, isDead, storedIn } from '../../queries/kubernetes/nodes';
import { agree, countOf, listOf } from '../../words';
import type { DetectionOf, RuleAbout, Sign } from '../rule';

export type StaleAddress = { purpose: Exclude<Purpose, 'endpoint'>; address: string };

export const staleAddress: RuleAbout<'stale-address', StaleAddress> = {
  id: 'stale-address',
  find(observation) {
    const dead = controlPlanesIn(observation).find(
      ({ endpoint }) => isDead(observation, endpoint) || isOnLostHost(observation, endpoint),
    )?.endpoint;
    const aliases = dead ? [dead.address, ...dead.resolvesTo] : [];
    const { addressesOf } = directoryOf(observation);
    const owner = observation.hosts.find(({ name }) => dead && addressesOf(name).some((one) => aliases.includes(one)));
    // An endpoint on a live host, or on a virtual address, is down only because the API servers are.
    const someServes = controlPlanesIn(observation).some(({ apiServerReady }) => apiServerReady);
    const isEndpointStale = dead && (owner ? !owner.kubernetes?.isControlPlane : someServes);
    const subjects = (['etcd', 'apiServers'] as const).flatMap((purpose) =>
      leftoverAddresses(observation, purpose).map((address) => ({ purpose, address })),
    );
    const leftovers = [...new Set(subjects.map(({ address }) => address))];

    const found: DetectionOf<StaleAddress>[] = [];
    if (isEndpointStale) {
      const places = placesOf(observation, [dead.address]);
      found.push({
        subjects: [],
        severity: 'problem',
        hosts: hostsOf(places),
        evidence: places,
        summary: `The control-plane endpoint ${withPort(dead.address, dead.port)}${owner ? `, which is ${owner.name},` : ''} does not answer.`,
        repair: owner
          ? `Bring ${owner.name} back, or replace or remove it. The endpoint then moves to a survivor.`
          : 'Repair the load balancer or the DNS record, or choose a new endpoint with --endpoint.',
      });
    }
    if (leftovers.length > 0) {
      const places = placesOf(observation, leftovers);
      found.push({
        subjects,
        severity: 'warning',
        hosts: hostsOf(places),
        evidence: places,
        summary: `${listOf(leftovers)} ${agree(leftovers, 'has', 'have')} left the cluster, but ${agree(leftovers, 'is', 'are')} still in ${countOf(places.length, 'place')}.`,
        repair: 'Rewrite these places.',
      });
    }
    return found;
  },
};

/** In an outage the endpoint is not waited for, so the silence of the host that has its address must tell. */
function isOnLostHost(observation: Observation, endpoint: ControlPlaneFacts['endpoint']): boolean {
  if (endpoint?.answers !== null) return false;
  const aliases = [endpoint.address, ...endpoint.resolvesTo];
  const alive = hostsOf(allMembers(observation).filter(({ state }) => state === 'alive-to-peers'));
  const lost = observation.hosts.filter(({ name, failure }) => failure && !alive.includes(name));
  const { addressesOf } = directoryOf(observation);
  return lost.some(({ name }) => addressesOf(name).some((one) => aliases.includes(one)));
}

function placesOf(observation: Observation, addresses: string[]): Sign[] {
  return holdersIn(observation).flatMap(({ host, path, lines }) =>
    lines
      .filter((line) => addressesIn(line)?.addresses.some((address) => addresses.includes(address)))
      .map((line) => ({ host, text: `${host ? path : `ConfigMap ${path}`}: ${line.trim()}` })),
  );
}

/**
 * Addresses that are left in a list of etcd members or API servers after their host has left the cluster.
 * A list with no current member in it is a balancer's, and says nothing.
 */
function leftoverAddresses(observation: Observation, purpose: StaleAddress['purpose']): string[] {
  const stored = storedIn(observation);
  if (!stored || observation.clusters.some(({ quorum }) => quorum !== 'held')) return [];
  const { addressesOf, isInControlPlane } = directoryOf(observation);
  const planes = [
    ...observation.inventory.hosts.map(({ name }) => name).filter(isInControlPlane),
    ...observation.hosts.flatMap(({ name, kubernetes }) => (kubernetes?.isControlPlane ? name : [])),
  ];
  const hosts = purpose === 'etcd' ? allMembers(observation).map(labelOf) : planes;
  const current = new Set([
    ...hosts.flatMap((name) => [...addressesOf(name), ...(factsOf(observation, name)?.system?.addresses ?? [])]),
    ...stored.nodes.filter((node) => purpose === 'apiServers' && node.isControlPlane).map((node) => node.address),
  ]);
  const lists = holdersIn(observation)
    .map((holder) => heldBy(holder, purpose))
    .filter((list) => list.some((address) => current.has(address)));
  return [...new Set(lists.flat())].filter(
    (address) => isIpAddress(address) && !isLoopback(address) && !current.has(address),
  );
}
