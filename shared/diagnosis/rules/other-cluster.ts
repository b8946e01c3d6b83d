import { allMembers, hostsOf } from '../../queries/etcd';
import type { Rule } from '../rule';

export const otherCluster: Rule<'other-cluster'> = {
  id: 'other-cluster',
  isBlindSpot: true,
  find: (observation) =>
    observation.hosts.flatMap(({ name, foreign, failure }) => {
      if (!foreign) return [];
      const members = allMembers(observation);
      const isMember = hostsOf(members).includes(name);
      return {
        severity: isMember || members.length === 0 ? 'problem' : 'warning',
        hosts: [name],
        summary: failure?.message ?? `${name} also runs the etcd of another cluster, which is left alone.`,
        evidence: foreign.evidence.map((text) => ({ host: name, text })),
        repair: isMember
          ? `Correct the address of ${name}. If the member is gone for good, replace or remove it.`
          : (failure?.advice ?? 'None is needed.'),
      };
    }),
};
