import { addressesIn, withPort } from '../../queries/kubernetes/addresses';
import { directoryOf, leftoverAddresses } from '../../queries/kubernetes/directory';
import { controlPlanesIn, holdersIn, isDead } from '../../queries/kubernetes/nodes';
import type { Evidence, Observation } from '../../model/assessment';
import type { ControlPlaneFacts } from '../../model/kubernetes';
import { agree, countOf, listOf } from '../../words';
import { hostsOf } from '../../queries/etcd';
import { evidence, type Found, type Rule } from '../rule';

export const staleAddress: Rule = {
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
    const leftovers = [
      ...new Set([...leftoverAddresses(observation, 'etcd'), ...leftoverAddresses(observation, 'apiServers')]),
    ];

    const found: Found[] = [];
    if (isEndpointStale) {
      const places = placesOf(observation, [dead.address]);
      found.push({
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
  const members = observation.clusters.flatMap((cluster) => cluster.members);
  const { addressesOf } = directoryOf(observation);
  return observation.hosts.some(
    ({ name, failure }) =>
      failure &&
      !members.some(({ host, state }) => host === name && state === 'alive-to-peers') &&
      addressesOf(name).some((one) => aliases.includes(one)),
  );
}

function placesOf(observation: Observation, addresses: string[]): Evidence[] {
  return holdersIn(observation).flatMap(({ host, path, lines }) =>
    lines
      .filter((line) => addressesIn(line)?.addresses.some((address) => addresses.includes(address)))
      .map((line) => evidence(observation, host, `${host ? path : `ConfigMap ${path}`}: ${line.trim()}`)),
  );
}
