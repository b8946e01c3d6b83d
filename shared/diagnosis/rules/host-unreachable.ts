import { allMembers } from '../../queries/etcd';
import { directoryOf } from '../../queries/kubernetes/directory';
import type { Rule } from '../rule';

export const hostUnreachable: Rule<'host-unreachable'> = {
  id: 'host-unreachable',
  isBlindSpot: true,
  find(observation) {
    const members = allMembers(observation);
    const roles = new Map(observation.inventory.hosts.map((host) => [host.name, host.roles]));
    const { isInControlPlane } = directoryOf(observation);
    const membershipKnown = members.length > 0;
    const hasRoles = [...roles.values()].some((some) => some.includes('etcd'));
    return observation.hosts.flatMap(({ name, failure, aliasOf, foreign }) => {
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
          { host: name, text: failure.message },
          ...(alive ? [{ host: name, text: `Its peer port answers at ${member.peerUrls.join(', ')}.` }] : []),
        ],
        repair: failure.advice,
      };
    });
  },
};
