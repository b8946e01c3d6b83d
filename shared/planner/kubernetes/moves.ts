import { addressIn, isIpAddress, isLoopback } from '../../addresses';
import { staleAddress, type StaleAddress } from '../../diagnosis/rules/stale-address';
import { urlsOf, type Instance, type Move, type Moves } from '../../model';
import { covers } from '../../queries/certificates/in-use';
import { labelOf } from '../../queries/etcd';
import { heldBy, portIn, withoutPort, withPort } from '../../queries/kubernetes/addresses';
import { directoryOf } from '../../queries/kubernetes/directory';
import { holdersIn, isDead, storedIn, type ControlPlane } from '../../queries/kubernetes/nodes';
import { leavingIn, type Draft } from '../draft';
import type { Replacements } from './joiners';
import type { GoneHost, Topology } from './topology';

const ENDPOINT = /^(?:https:\/\/)?(\[[\da-f:.]+\]|[a-z\d](?:[a-z\d.-]*[a-z\d])?)(?::(\d{1,5}))?\/?$/;

/** Where each address of a gone host leads from now on. */
export function planMoves(draft: Draft, topology: Topology, primary: ControlPlane, { joiners }: Replacements): Moves {
  const dropped = (list: StaleAddress['purpose']): Move[] =>
    draft
      .subjectsOf(staleAddress)
      .flatMap(({ purpose, address }) => (purpose === list ? { from: [address], to: null } : []));
  const apiServerFor = ({ name, replacement }: Pick<GoneHost, 'name' | 'replacement'>): Move['to'] => {
    const joined = topology.survivors.find(({ host }) => host === replacement);
    const address = joined ? addressIn(joined.url) : joiners.get(name)?.address;
    return replacement && address ? { name: replacement, address } : null;
  };
  const [main] = draft.recoveries;
  const clientAddresses = (members: Instance[]): string[] =>
    members.flatMap((member) => urlsOf(member, 'advertise-client-urls').slice(0, 1).map(addressIn));
  const members = main?.result?.members ?? [];
  const addedMembers = members.flatMap((member) => {
    const [address] = clientAddresses([member]);
    return address && draft.choices.add.includes(member.host)
      ? { from: [], to: { name: member.host, address }, beside: clientAddresses(members) }
      : [];
  });
  const addedServers = topology.added.map((name) => ({
    from: [],
    to: apiServerFor({ name, replacement: name }),
    beside: topology.survivors.map(({ url }) => addressIn(url)),
  }));
  return {
    endpoint: moveEndpoint(draft, topology, primary),
    etcd: [
      ...topology.gone.map((gone) => ({ from: gone.addresses, to: memberFor(draft, gone) })),
      ...dropped('etcd'),
      ...addedMembers,
    ],
    apiServers: [
      ...topology.gone.map((gone) => ({ from: gone.addresses, to: apiServerFor(gone) })),
      ...dropped('apiServers'),
      ...addedServers,
    ],
  };
}

function memberFor({ recoveries }: Draft, { name, replacement }: GoneHost): Move['to'] {
  const member = recoveries[0]?.result?.members.find(({ host }) => host === replacement);
  const wasMember = recoveries
    .slice(0, 1)
    .flatMap(leavingIn)
    .some((gone) => labelOf(gone.member) === name);
  const [url] = member && wasMember ? urlsOf(member, 'advertise-client-urls') : [];
  return replacement && url ? { name: replacement, address: addressIn(url).toLowerCase() } : null;
}

/**
 * Never a loopback address, which leads elsewhere from each host. Kubespray's file on each host names that host,
 * so while the ConfigMap cannot be read, a join file that names a gone host knows better.
 */
export function endpointOf({ assessment }: Draft, { gone }: Topology, primary: ControlPlane): ControlPlane['endpoint'] {
  const seen = primary.endpoint && !isLoopback(primary.endpoint.address) ? primary.endpoint : null;
  if (seen && (storedIn(assessment) || seen.address !== addressIn(primary.url))) return seen;
  const held = holdersIn(assessment).flatMap((holder) => heldBy(holder, 'endpoint'));
  const address = gone.flatMap(({ addresses }) => addresses).find((one) => held.includes(one));
  return address ? { address, port: portIn(primary.url), resolvesTo: [], answers: null } : seen;
}

/** Where other hosts reach this API server, as "address:port". */
function ownEndpoint({ assessment }: Draft, { host, url }: ControlPlane): string {
  if (!isLoopback(addressIn(url))) return url.replace('https://', '');
  return withPort(directoryOf(assessment).addressesOf(host).find(isIpAddress) ?? host, portIn(url));
}

function moveEndpoint(draft: Draft, topology: Topology, primary: ControlPlane): Moves['endpoint'] {
  const chosen = draft.choices.endpoint;
  const current = primary.endpoint;
  const from = topology.gone.flatMap(({ addresses }) => addresses);
  const leadsToGone = current?.resolvesTo.length && current.resolvesTo.every((address) => from.includes(address));
  const isGone = current !== null && (from.includes(current.address) || Boolean(leadsToGone));
  const own = ownEndpoint(draft, primary);
  const isSilent = isDead(draft.assessment, current);

  // An address that no host of the cluster has may be a balancer that will come back, so it moves only if asked to.
  const isOrphan =
    current !== null &&
    isSilent &&
    primary.apiServerReady === true &&
    !isSurvivor(topology, current.address) &&
    !topology.unreached.some(({ hadControlPlane }) => hadControlPlane);
  const moves = isGone || (chosen !== undefined && isSilent);
  if (current && (moves || isOrphan)) {
    const fallback = isGone ? `Unless you choose, it is ${own}` : `${own} would do`;
    draft.ask({
      kind: 'endpoint',
      recommended: own,
      question: `Which address replaces ${withPort(current.address, current.port)} as the control-plane endpoint?`,
      advice: `${fallback}: ${primary.host} survives, and its certificate has that address.`,
      flag: '--endpoint ADDRESS',
      answered: chosen !== undefined,
      optional: isGone || draft.plan.strategy !== 'none',
    });
  }
  if (current && moves) {
    const to = chosen === undefined ? own : checkEndpoint(draft, topology, chosen, own, from);
    const text = `Point kubeconfigs outside the cluster at https://${to}, and any DNS record or load balancer that led to ${current.address}.`;
    draft.followUp(null, text);
    return { from: [...from, current.address], to };
  }

  const to = current ? withPort(current.address, current.port) : own;
  if (chosen !== undefined && withoutPort(chosen.replace('https://', '')) !== current?.address) {
    const state = current?.answers === null ? `It is not known whether the endpoint ${to}` : `The endpoint ${to}`;
    draft.refuse(`${state} still answers, so it is not replaced. Leave the new endpoint out of your choices.`);
  }
  if (current && topology.gone.some((gone) => gone.hadControlPlane) && !isSurvivor(topology, current.address)) {
    draft.followUp(null, `Update the servers behind ${to}. Requorum cannot change DNS or an outside load balancer.`);
  }
  return from.length > 0 ? { from, to } : null;
}

function isSurvivor({ survivors }: Topology, address: string): boolean {
  return survivors.some(({ url }) => addressIn(url) === address);
}

/** The operator's endpoint as "address:port". */
function checkEndpoint(draft: Draft, topology: Topology, chosen: string, own: string, gone: string[]): string {
  const text = chosen.trim().toLowerCase();
  const isBareIpv6 = /^[\da-f:]+$/.test(text) && text.split(':').length > 2;
  const [, hostPart, port = portIn(own)] = ENDPOINT.exec(isBareIpv6 ? `[${text}]` : text) ?? [];
  if (!hostPart || Number(port) < 1 || Number(port) > 65535) {
    draft.refuse(
      `"${chosen}" cannot be an endpoint. Give a name or an address, with a port if it differs, such as ${own}.`,
    );
    return own;
  }
  const address = withoutPort(hostPart);
  const servers = isSurvivor(topology, address) ? [] : topology.survivors;
  const lacking = servers.find(({ servedNames }) => !covers(servedNames, address));
  if (isLoopback(address))
    draft.refuse(
      `${address} leads each host to itself, so no node could join through it. Choose another endpoint, such as ${own}.`,
    );
  else if (gone.includes(address))
    draft.refuse(`${address} belongs to a host that is gone. Choose another endpoint, such as ${own}.`);
  else if (lacking) {
    draft.refuse(
      `The API server's certificate on ${lacking.host} does not name ${address}, so no client would trust it there. ` +
        `Use ${own} now, and add ${address} to certSANs afterwards.`,
    );
  }
  return withPort(address, port);
}
