import { addressIn } from '../addresses';
import type { EtcdCluster } from '../model/assessment';
import { parseInitialCluster } from '../model/instance';
import { etcdsIn, isAbandoned, labelOf } from '../queries/etcd';
import type { Case } from './cases';
import type { Draft } from './draft';

/** Hosts to replace that were taken off the member list already, by hand or by a run that did not finish. */
export function formerMembers({ assessment, choices }: Draft, cluster: EtcdCluster): Case['gone'] {
  const listed = cluster.members.filter((member) => !isAbandoned(assessment, cluster, member)).map(labelOf);
  const configured = etcdsIn(assessment, cluster.key).flatMap(parseInitialCluster);
  return choices.gone.flatMap(({ host: name, replacement }) => {
    const host = assessment.inventory.hosts.find((candidate) => candidate.name === name);
    if (!host || !replacement || cluster.members.map(labelOf).includes(name) || listed.includes(replacement)) return [];
    const addresses = [host.accessAddress, host.bindAddress, host.address];
    const peer = configured.find(({ peerUrls }) => peerUrls.some((url) => addresses.includes(addressIn(url))));
    if (!peer && !host.roles.includes('etcd')) return [];
    const unseen = { isLearner: false, isLeader: false, lag: null, lastEntry: null, revision: null, clientUrls: [] };
    const identity = { id: `unknown-${name}`, name: peer?.name ?? '', peerUrls: peer?.peerUrls ?? [] };
    return { member: { ...identity, ...unseen, host: name, state: 'unreachable' }, replacement };
  });
}
