import { DISCOVERY_FILE } from '../../model';
import { nodesIn, storedIn } from '../../queries/kubernetes/nodes';
import { agree, countOf, listOf } from '../../words';
import type { RuleAbout } from '../rule';

/** Nodes whose JoinConfiguration names a discovery file that they lack, or will once Kubespray writes it again. */
export const discoveryFileMissing: RuleAbout<'discovery-file-missing', MissingDiscovery> = {
  id: 'discovery-file-missing',
  find(observation) {
    const stored = storedIn(observation);
    const fallback = stored?.anonymousAccess === false ? DISCOVERY_FILE : null;
    const missing = nodesIn(observation).flatMap(({ host, joinFiles, usableDiscoveryFiles }) => {
      const path = joinFiles
        .map(({ discoveryFile }) => discoveryFile ?? fallback)
        .find((file) => file && !usableDiscoveryFiles.includes(file));
      const validate = joinFiles.filter(({ discoveryFile }) => discoveryFile === path).map((file) => file.path);
      return path ? { host, path, validate } : [];
    });
    if (missing.length === 0) return [];
    const hosts = missing.map(({ host }) => host);
    const access = stored && `Anonymous access to cluster-info is ${stored.anonymousAccess ? 'on' : 'off'}.`;
    const who = hosts.length > 3 ? countOf(hosts.length, 'node') : listOf(hosts);
    return {
      subjects: missing,
      severity: 'warning',
      hosts,
      summary: `${who} ${agree(hosts, 'lacks', 'lack')} the discovery file, so kubeadm will reject the join configuration there.`,
      evidence: [
        ...(access ? [{ host: stored.host, text: access }] : []),
        ...missing.map(({ host, path, validate }) => {
          const named = validate.length > 0 ? `, and ${listOf(validate)} ${agree(validate, 'names', 'name')} it` : '';
          return { host, text: `${path} is missing or defines no cluster${named}.` };
        }),
      ],
      repair: 'Write the file from cluster-info, then validate on that host. Anonymous access stays as it is.',
    };
  },
};

export interface MissingDiscovery {
  host: string;
  path: string;
  /** The JoinConfigurations on that host that name the file. */
  validate: string[];
}
