import { etcdsIn, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

export const staleMember: Rule<'stale-member'> = {
  id: 'stale-member',
  find: perMember((observation, cluster, member) => {
    if (member.state !== 'unreachable') return [];
    const probes = etcdsIn(observation, cluster.key).flatMap(({ host, peers }) =>
      peers.flatMap(({ url, answer }) => {
        const text = `${url} ${answer === 'refused' ? 'refuses connections' : 'is silent'}.`;
        return member.peerUrls.includes(url) ? { host, text } : [];
      }),
    );
    if (probes.length === 0) return [];
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `${labelOf(member)} is still a member of ${nameOfCluster(cluster)}, but none of its peers reaches it.`,
      evidence: probes,
      repair: 'Bring the host back. If it is gone for good, replace or remove it.',
    };
  }),
};
