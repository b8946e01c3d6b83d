import { evidence, type Rule } from '../rule';

export const unsupportedLayout: Rule = {
  id: 'unsupported-layout',
  find: (observation) =>
    observation.hosts.flatMap(({ name, system }) =>
      system?.unsupportedLayout
        ? {
            severity: 'problem',
            hosts: [name],
            summary: `${name} runs ${system.unsupportedLayout}, which Requorum cannot repair.`,
            evidence: [evidence(observation, name, `Found ${system.unsupportedLayout}.`)],
            repair: "Use that installation's own recovery procedure. Requorum will change nothing here.",
          }
        : [],
    ),
};
