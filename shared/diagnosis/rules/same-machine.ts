import { factsOf, hostsOf } from '../../queries/etcd';
import { evidence, type Rule } from '../rule';

export const sameMachine: Rule = {
  id: 'same-machine',
  find: (observation) =>
    observation.hosts.flatMap(({ name, aliasOf, failure }) => {
      if (!aliasOf || !failure) return [];
      const leads = observation.inventory.hosts.filter((host) => host.name === name || host.name === aliasOf);
      const members = hostsOf(observation.clusters.flatMap((cluster) => cluster.members));
      const matters = leads.some((lead) => members.includes(lead.name) || lead.roles.includes('control-plane'));
      const hostname = factsOf(observation, aliasOf)?.system?.hostname;
      return {
        severity: matters ? 'problem' : 'warning',
        hosts: [name],
        summary: failure.message,
        evidence: leads.map(({ name: host, address, port }) => {
          const place = `${address}${port ? `, port ${port},` : ''}`;
          return evidence(observation, host, `${place} leads to the machine that calls itself ${hostname ?? aliasOf}.`);
        }),
        repair: failure.advice,
      };
    }),
};
