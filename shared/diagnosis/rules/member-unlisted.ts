import { addressIn } from '../../addresses';
import { isAbandoned, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type Rule } from '../rule';

export const memberUnlisted: Rule<'member-unlisted'> = {
  id: 'member-unlisted',
  isBlindSpot: true,
  find: perMember((observation, cluster, member) => {
    if (member.host !== null || isAbandoned(observation, cluster, member)) return [];
    const address = addressIn(member.peerUrls[0] ?? '');
    const isAlive = member.state === 'alive-to-peers';
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `${labelOf(member)} is a member of ${nameOfCluster(cluster)}, but no host in the inventory has its address, ${address}.`,
      evidence: [
        { host: null, text: `${member.peerUrls.join(', ')} ${isAlive ? 'answers' : 'does not answer'} its peers.` },
      ],
      repair: `Add its host, then look again.${isAlive ? '' : ' If it is gone for good, replace or remove it.'}`,
    };
  }),
};
