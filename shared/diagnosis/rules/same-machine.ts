import { allMembers, factsOf, hostsOf } from '../../queries/etcd';
import type { Rule } from '../rule';

export const sameMachine: Rule<'same-machine'> = {
  id: 'same-machine',
  isBlindSpot: true,
  // The address of a host that is gone may have been given to another.
  barsPlan: ({ severity, hosts }, isGone) => severity !== 'warning' && !hosts.every(isGone),
  find: (observation) =>
    observation.hosts.flatMap(({ name, aliasOf, failure }) => {
      if (!aliasOf || !failure) return [];
      const entries = observation.inventory.hosts.filter((host) => host.name === name || host.name === aliasOf);
      const members = hostsOf(allMembers(observation));
      const matters = entries.some((entry) => members.includes(entry.name) || entry.roles.includes('control-plane'));
      const hostname = factsOf(observation, aliasOf)?.system?.hostname;
      return {
        severity: matters ? 'problem' : 'warning',
        hosts: [name],
        summary: failure.message,
        evidence: entries.map(({ name: host, address, port }) => {
          const place = `${address}${port ? `, port ${port},` : ''}`;
          return { host, text: `${place} leads to the machine that calls itself ${hostname ?? aliasOf}.` };
        }),
        repair: failure.advice,
      };
    }),
};
