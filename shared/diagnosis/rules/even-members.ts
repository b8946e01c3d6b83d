import { labelOf, nameOfCluster, votersAmong } from '../../queries/etcd';
import { countOf, listOf } from '../../words';
import { perCluster, type Rule } from '../rule';

export const evenMembers: Rule<'even-members'> = {
  id: 'even-members',
  find: perCluster((_, cluster) => {
    const { voters, votersNeeded } = cluster;
    if (cluster.quorum !== 'held' || voters % 2 !== 0) return [];
    const names = listOf(votersAmong(cluster.members).map(labelOf));
    const text = `${votersNeeded} of ${names} must run, so it survives ${countOf(voters - votersNeeded, 'failure')}.`;
    return {
      severity: 'warning',
      hosts: [],
      summary: `With ${voters} voters, ${nameOfCluster(cluster)} survives no more failures than with ${voters - 1}.`,
      evidence: [{ host: null, text }],
      repair: `Add a member, for ${voters + 1}, or retire one.`,
    };
  }),
};
