import { missingImageTool, missingTools } from '../../queries/tools';
import { listOf } from '../../words';
import { evidence, type Rule } from '../rule';

export const toolMissing: Rule = {
  id: 'tool-missing',
  find: (observation) =>
    observation.hosts.flatMap((facts) => {
      const missing = [...missingTools(facts), missingImageTool(facts) ?? []].flat();
      if (missing.length === 0 || facts.etcd.length === 0) return [];
      return {
        severity: 'warning',
        hosts: [facts.name],
        summary: `${facts.name} lacks ${listOf(missing)}, so it cannot be fully examined or repaired.`,
        evidence: missing.map((tool) => evidence(observation, facts.name, `${tool} is not on root's PATH.`)),
        repair: `Install ${listOf(missing)} there.`,
      };
    }),
};
