import { directoryOf } from '../../queries/kubernetes/directory';
import { evidence, type Rule } from '../rule';

export const hostUnreachable: Rule = {
  id: 'host-unreachable',
  find(observation) {
    const members = observation.clusters.flatMap((cluster) => cluster.members);
    const roles = new Map(observation.inventory.hosts.map((host) => [host.name, host.roles]));
    const { isInControlPlane } = directoryOf(observation);
    const membershipKnown = members.length > 0;
    const hasRoles = [...roles.values()].some((some) => some.includes('etcd'));
    return observation.hosts.flatMap(({ name, failure, observedAt, aliasOf, foreign }) => {
      if (!failure || aliasOf || foreign) return [];
      const member = members.find(({ host }) => host === name);
      const matters = member ?? (!membershipKnown && (!hasRoles || roles.get(name)?.includes('etcd')));
      const alive = member?.state === 'alive-to-peers';
      return {
        severity: matters || isInControlPlane(name) ? 'problem' : 'warning',
        hosts: [name],
        summary: alive
          ? `${name} cannot be reached over SSH, but its etcd still answers its peers.`
          : `${name} cannot be reached over SSH.`,
        evidence: [
          { host: name, text: failure.message, observedAt },
          ...(alive ? [evidence(observation, name, `Its peer port answers at ${member.peerUrls.join(', ')}.`)] : []),
        ],
        repair: failure.advice,
      };
    });
  },
};
