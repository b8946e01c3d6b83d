import type { Rule } from '../rule';

export const unsupportedLayout: Rule<'unsupported-layout'> = {
  id: 'unsupported-layout',
  isBlindSpot: true,
  barsPlan: () => true,
  find: (observation) =>
    observation.hosts.flatMap(({ name, system }) => {
      if (!system?.unsupportedLayout) return [];
      return {
        severity: 'problem',
        hosts: [name],
        summary: `${name} runs ${system.unsupportedLayout}, which Requorum cannot repair.`,
        evidence: [{ host: name, text: `Found ${system.unsupportedLayout}.` }],
        repair: "Use that installation's own recovery procedure. Requorum will change nothing here.",
      };
    }),
};
