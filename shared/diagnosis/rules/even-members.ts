import { countOf, listOf } from '../../words';
import { labelOf, nameOfCluster, votersAmong } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const evenMembers: Rule = {
  id: 'even-members',
  find: (observation) =>
    observation.clusters
      .filter(({ quorum, voters }) => quorum === 'held' && voters % 2 === 0)
      .map((cluster) => {
        const { voters, votersNeeded } = cluster;
        const names = listOf(votersAmong(cluster.members).map(labelOf));
        return {
          severity: 'warning',
          cluster: cluster.key,
          hosts: [],
          summary: `With ${voters} voters, ${nameOfCluster(cluster)} survives no more failures than with ${voters - 1}.`,
          evidence: [
            evidence(
              observation,
              null,
              `${votersNeeded} of ${names} must run, so it survives ${countOf(voters - votersNeeded, 'failure')}.`,
            ),
          ],
          repair: `Add a member, for ${voters + 1}.`,
        };
      }),
};
