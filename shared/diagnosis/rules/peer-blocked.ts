import { quote } from 'shlex';
import type { EtcdCluster, Observation, PeerProbe } from '../../model';
import { etcdOn, nameOfCluster } from '../../queries/etcd';
import { portIn } from '../../queries/kubernetes/addresses';
import { moveOf } from '../../queries/moved-members';
import { rightPeerUrls } from '../../queries/peer-urls';
import { listOf } from '../../words';
import { perCluster, type RuleAbout } from '../rule';
import { followsFrom } from '../symptoms';
import { quorumLost } from './quorum-lost';

type BlockedLink = EtcdCluster['brokenLinks'][number] & { probe: PeerProbe };

export const peerBlocked: RuleAbout<'peer-blocked', BlockedLink> = {
  id: 'peer-blocked',
  blocksJoin: true,
  find: perCluster((observation, cluster) => {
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
      subjects: links,
      severity: cluster.quorum === 'held' ? 'problem' : 'critical',
      hosts,
      summary: `Members of ${nameOfCluster(cluster)} run, but TCP port ${port} is blocked ${directions.join('; ')}.`,
      evidence: links.map(({ from, to, probe }) => {
        const answer = probe.answer === 'refused' ? 'refuses the connection' : 'gives no answer';
        return { host: from, text: `${probe.url} on ${to} ${answer}.` };
      }),
      repair: 'Open that port in the firewalls and security groups between them. The members then find each other.',
      commands: [
        `curl -kv --connect-timeout 3 ${quote(first.probe.url)}  # on ${first.from}`,
        `ss -ltn 'sport = :${port}'; nft list ruleset; iptables -S  # on ${first.to}`,
      ],
    };
  }),
  // Where too few members run, open ports would not bring the quorum back.
  explains: (symptom, cause, observation) => symptom.rule !== quorumLost && followsFrom(symptom, cause, observation),
};

/** The broken links on which no connection is made at all. A failed handshake is a matter of certificates. */
function blockedLinks(observation: Observation, { key, members, brokenLinks }: EtcdCluster): BlockedLink[] {
  return brokenLinks.flatMap(({ from, to }) => {
    const member = members.find(({ host }) => host === to);
    // Nothing listens at a wrong URL, or at an address that its host has lost.
    const isRight = member && !moveOf(observation, key, member) && !rightPeerUrls(observation, { key }, member);
    const urls = isRight ? member.peerUrls : [];
    const probes = etcdOn(observation, key, from)?.peers.filter(({ url }) => urls.includes(url)) ?? [];
    const [probe] = probes;
    // A process that has only just started refuses connections too.
    const isStarting = probe?.answer === 'refused' && !etcdOn(observation, key, to)?.status;
    return probe && !isStarting && probes.every(({ answer }) => answer !== 'tls-error') ? { from, to, probe } : [];
  });
}
