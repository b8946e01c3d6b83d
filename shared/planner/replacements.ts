import { dataPaths, type HostFacts, type MemberView } from '../model';
import { etcdOn, factsOf, hostsOf, labelOf } from '../queries/etcd';
import { dueToBeFenced } from '../queries/non-members';
import { missingSystemTools } from '../queries/tools';
import { formatBytes, listOf } from '../words';
import { reachableIn, type Draft, type Recovery } from './draft';

/** Room for etcd's programs and its preallocated log, beside the data. */
const SPARE_BYTES = 256 * 2 ** 20;

/** Hosts that could take a member's place, the best first: itself if reinstalled, then spares. Never a busy worker. */
export function possibleReplacements(draft: Draft, recovery: Recovery, member: MemberView): string[] {
  const spares = new Set(draft.assessment.states.filter(({ state }) => state === 'spare').map(({ name }) => name));
  const listed = draft.assessment.inventory.hosts.filter(({ name }) => spares.has(name));
  const preferred = listed.filter(({ roles }) => roles.includes('etcd') || roles.includes('control-plane'));
  const chosen = draft.choices.gone.find(({ host }) => host === labelOf(member))?.replacement;
  const names = [member.host, ...[...preferred, ...listed].map(({ name }) => name), chosen];
  return [...new Set(names)].filter(
    (name): name is string => typeof name === 'string' && whyNotReplacement(draft, recovery, name, member) === null,
  );
}

/** The first of these that neither replaces another host than `gone`, nor is recommended to. */
export function firstFree({ choices, plan }: Draft, gone: string, replacements: readonly string[]): string | null {
  const taken = [
    ...choices.gone.filter(({ host }) => host !== gone).map(({ replacement }) => replacement),
    ...choices.add,
    ...plan.decisions.map((open) => (open.kind === 'gone' && !open.answered ? open.recommended : null)),
  ];
  return replacements.find((name) => !taken.includes(name)) ?? null;
}

/** Why a host can take no part at all, in etcd or in the control plane. */
export function whyUnusable(host: HostFacts | undefined): string | null {
  if (!host) return 'it is not among the hosts. Add it first.';
  if (host.aliasOf) return `it and ${host.aliasOf} are two names for one machine. Correct its address.`;
  if (host.foreign) return "it holds another cluster's etcd data or keys. Choose a blank host.";
  if (!host.system && !host.failure) return `it could not be read. ${host.unknown[0]?.why ?? 'Look again.'}`;
  if (!host.system) return `it cannot be reached. ${host.failure?.advice}`;
  const missing = missingSystemTools(host);
  return missing.length > 0 ? `it lacks ${listOf(missing)}. Install that first.` : null;
}

export function whyNotReplacement(
  draft: Draft,
  recovery: Recovery,
  name: string,
  member: MemberView | null,
): string | null {
  const host = factsOf(draft.assessment, name);
  const objection = whyUnusable(host) ?? (host && objectionTo(draft, recovery, host, member)) ?? null;
  return objection && `${name} cannot ${member ? `replace ${labelOf(member)}` : 'be added'}: ${objection}`;
}

function objectionTo(draft: Draft, recovery: Recovery, host: HostFacts, member: MemberView | null): string | null {
  const { assessment } = draft;
  const { system } = host;
  if (!system) return null;
  const others = recovery.cluster.members.filter((other) => other !== member && !recovery.abandoned.includes(other));
  if (hostsOf(others).includes(host.name)) return 'it is a member already. Choose another host.';

  const donor = reachableIn(recovery)[0]?.instance;
  const donorHost = factsOf(assessment, donor?.host ?? null);
  if (!donor || !donorHost?.system) return null;
  if (system.architecture !== donorHost.system.architecture) {
    return `it is ${system.architecture}, and etcd on ${donor.host} is built for ${donorHost.system.architecture}.`;
  }
  // An earlier member of this very cluster may come back. Its old data is set aside, like any rejoining member's.
  const own = host.etcd.filter(
    ({ cluster, membership, disk }) =>
      disk.state === 'empty' ||
      hostsOf(dueToBeFenced(assessment, recovery.cluster)).includes(host.name) ||
      assessment.clusters.some(({ key, id }) => key === cluster && id === membership?.clusterId),
  );
  const foreignData = system.leftovers.dataDirs.filter((path) => !own.some((etcd) => dataPaths(etcd).dataDir === path));
  const foreign = [...foreignData, ...host.etcd.filter((etcd) => !own.includes(etcd)).map((e) => dataPaths(e).dataDir)];
  if (foreign.length > 0 && host.name !== member?.host) {
    return `it holds another cluster's etcd data in ${listOf([...new Set(foreign)])}. Choose a blank host.`;
  }
  const trusted = assessment.hosts
    .filter((other) => recovery.cluster.members.some(({ host: name }) => name === other.name) || other.kubernetes)
    .flatMap((other) => (other === host ? [] : (other.system?.leftovers.cas ?? [])));
  if (system.leftovers.cas.some((fingerprint) => !trusted.includes(fingerprint))) {
    return "it holds another cluster's keys. Choose a blank host.";
  }
  const donorEtcd = etcdOn(assessment, recovery.cluster.key, donor.host);
  const needed = (donorEtcd?.disk.usedBytes ?? 0) + SPARE_BYTES;
  return system.freeBytes < needed
    ? `it has ${formatBytes(system.freeBytes)} free and needs ${formatBytes(needed)}. Make room first.`
    : null;
}
