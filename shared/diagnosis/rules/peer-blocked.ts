import { quote } from 'shlex';
import { portIn } from '../../queries/kubernetes/addresses';
import { listOf } from '../../words';
import { blockedLinks, nameOfCluster } from '../../queries/etcd';
import { evidence, followsFrom, type Rule } from '../rule';

export const peerBlocked: Rule = {
  id: 'peer-blocked',
  find: (observation) =>
    observation.clusters.flatMap((cluster) => {
      const links = blockedLinks(observation, cluster);
      const [first] = links;
      if (!first) return [];
      const hosts = [...new Set(links.map(({ to }) => to))];
      const directions = hosts.map((to) => {
        const sources = links.flatMap((link) => (link.to === to ? link.from : []));
        return `from ${listOf(sources)} to ${to}`;
      });
      const port = portIn(first.probe.url);
      return {
        severity: cluster.quorum === 'held' ? 'problem' : 'critical',
        cluster: cluster.key,
        hosts,
        summary: `Members of ${nameOfCluster(cluster)} run, but TCP port ${port} is blocked ${directions.join('; ')}.`,
        evidence: links.map(({ from, to, probe }) => {
          const answer = probe.answer === 'refused' ? 'refuses the connection' : 'gives no answer';
          return evidence(observation, from, `${probe.url} on ${to} ${answer}.`);
        }),
        repair: 'Open that port in the firewalls and security groups between them. The members then find each other.',
        commands: [
          `curl -kv --connect-timeout 3 ${quote(first.probe.url)}  # on ${first.from}`,
          `ss -ltn 'sport = :${port}'; nft list ruleset; iptables -S  # on ${first.to}`,
        ],
      };
    }),
  // Where too few members run, open ports would not bring the quorum back.
  explains: (symptom, cause, observation) => symptom.id !== 'quorum-lost' && followsFrom(symptom, cause, observation),
};
