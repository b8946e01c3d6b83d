import { evidence, type Rule } from '../rule';

export const otherCluster: Rule = {
  id: 'other-cluster',
  find: (observation) =>
    observation.hosts.flatMap(({ name, foreign, failure }) => {
      if (!foreign) return [];
      const members = observation.clusters.flatMap((cluster) => cluster.members);
      const isMember = members.some(({ host }) => host === name);
      return {
        severity: isMember || members.length === 0 ? 'problem' : 'warning',
        hosts: [name],
        summary: failure?.message ?? `${name} also runs the etcd of another cluster, which is left alone.`,
        evidence: foreign.evidence.map((text) => evidence(observation, name, text)),
        repair: isMember
          ? `Correct the address of ${name}. If the member is gone for good, replace or remove it.`
          : (failure?.advice ?? 'None is needed.'),
      };
    }),
};
