import { labelOf, nameOfCluster } from '../../queries/etcd';
import { rightPeerUrls } from '../../queries/peer-urls';
import { perMember, type Rule } from '../rule';

export const wrongPeerUrl: Rule<'wrong-peer-url'> = {
  id: 'wrong-peer-url',
  find: perMember((observation, cluster, member) => {
    const right = rightPeerUrls(observation, cluster, member)?.join(', ');
    if (!right) return [];
    return {
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `The member list of ${nameOfCluster(cluster)} has ${member.peerUrls.join(', ')} for ${labelOf(member)}, where no peer can reach it.`,
      evidence: [{ host: member.host, text: `Its initial-advertise-peer-urls is ${right}.` }],
      repair: `Change its peer URL to ${right}. It keeps its data and its vote.`,
    };
  }),
};
