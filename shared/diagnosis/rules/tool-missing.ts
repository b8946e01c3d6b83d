import { traitsOf } from '../../queries/supervisors';
import { missingTools } from '../../queries/tools';
import { listOf } from '../../words';
import type { RuleAbout } from '../rule';

/** Only a rebuild or a restore needs this tool, to get the tools of a stopped member out of their image. */
type MissingImageTool = { host: string; tool: string };

export const toolMissing: RuleAbout<'tool-missing', MissingImageTool> = {
  id: 'tool-missing',
  find: (observation) =>
    observation.hosts.flatMap((facts) => {
      const imageTool = facts.etcd
        .flatMap((one) => traitsOf(one).imageTool ?? [])
        .find((tool) => !facts.system?.tools.includes(tool));
      const missing = [...missingTools(facts), imageTool ?? []].flat();
      if (missing.length === 0 || facts.etcd.length === 0) return [];
      return {
        subjects: imageTool ? [{ host: facts.name, tool: imageTool }] : [],
        severity: 'warning',
        hosts: [facts.name],
        summary: `${facts.name} lacks ${listOf(missing)}, so it cannot be fully examined or repaired.`,
        evidence: missing.map((tool) => ({ host: facts.name, text: `${tool} is not on root's PATH.` })),
        repair: `Install ${listOf(missing)} there.`,
      };
    }),
};
