import { missingDiscoveryFiles } from '../../queries/kubernetes/discovery';
import { storedIn } from '../../queries/kubernetes/nodes';
import { agree, countOf, listOf } from '../../words';
import { evidence, type Rule } from '../rule';

export const discoveryFileMissing: Rule = {
  id: 'discovery-file-missing',
  find(observation) {
    const missing = missingDiscoveryFiles(observation);
    if (missing.length === 0) return [];
    const hosts = missing.map(({ host }) => host);
    const stored = storedIn(observation);
    const access = stored && `Anonymous access to cluster-info is ${stored.anonymousAccess ? 'on' : 'off'}.`;
    const who = hosts.length > 3 ? countOf(hosts.length, 'node') : listOf(hosts);
    return [
      {
        severity: 'warning',
        hosts,
        summary: `${who} ${agree(hosts, 'lacks', 'lack')} the discovery file, so kubeadm will reject the join configuration there.`,
        evidence: [
          ...(access ? [evidence(observation, stored.host, access)] : []),
          ...missing.map(({ host, path, validate }) => {
            const named = validate.length > 0 ? `, and ${listOf(validate)} ${agree(validate, 'names', 'name')} it` : '';
            return evidence(observation, host, `${path} is missing or defines no cluster${named}.`);
          }),
        ],
        repair: 'Write the file from cluster-info, then validate on that host. Anonymous access stays as it is.',
      },
    ];
  },
};
