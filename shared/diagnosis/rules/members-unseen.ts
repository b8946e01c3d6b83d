import { addressIn } from '../../addresses';
import { hostInFileName } from '../../distributions/kubespray/pki';
import { parseInitialCluster, shareUrl, type EtcdCluster, type EtcdFacts, type Observation } from '../../model';
import { etcdsIn, hostsOf, labelOf, nameInCertificate, nameOfCluster } from '../../queries/etcd';
import { recordIn } from '../../queries/record';
import { sidesOf } from '../../queries/sides';
import { traitsOf } from '../../queries/supervisors';
import { countOf, listOf } from '../../words';
import { foreignPeersCalling } from '../foreign-peers';
import { perCluster, type Rule } from '../rule';

/** Each sign of peers that are no members, with their names. A host that answered speaks for itself. */
function signsOfMore(observation: Observation, { key, members }: EtcdCluster, etcd: EtcdFacts): [string, string[]][] {
  const { hosts } = observation;
  const seen = hosts.filter(({ system, foreign }) => system ?? foreign);
  const former = recordIn(observation)?.intent.former ?? [];
  const names = [
    ...members.map(labelOf),
    ...hostsOf(former),
    ...seen.flatMap((host) => [host.name, nameInCertificate(host)]),
  ];
  const addresses = seen.flatMap(({ system, foreign }) => (system ?? foreign?.machine)?.addresses ?? []);
  const certified = (etcd.certificateFiles ?? []).flatMap((file) => hostInFileName(file, 'member') ?? []);
  // The list is never brought up to date where that would restart the member.
  const configured = (traitsOf(etcd).restartsOnEdit ? [] : parseInitialCluster(etcd)).filter(
    ({ peerUrls }) =>
      ![...members, ...former].some((member) => shareUrl(member.peerUrls, peerUrls)) &&
      !peerUrls.some((url) => addresses.includes(addressIn(url))),
  );
  const failingToJoin = etcdsIn({ hosts }, key).filter(
    ({ host, process, membership }) => process !== 'stopped' && !membership && !members.some((m) => m.host === host),
  );
  return [
    ['etcd keeps trying to join it on', hostsOf(failingToJoin)],
    ['It holds the member certificates of', certified.filter((name) => !names.includes(name))],
    ['Its initial-cluster also names', configured.map(({ name }) => name)],
  ];
}

/** A member that starts again alone is a healthy cluster of one, while the real one goes on out of sight. */
export const membersUnseen: Rule<'members-unseen'> = {
  id: 'members-unseen',
  isBlindSpot: true,
  barsPlan: ({ severity }) => severity === 'critical',
  find: perCluster((observation, cluster) => {
    const [side, ...others] = sidesOf(observation, cluster.key);
    const facts = observation.hosts.find(({ name }) => name === side?.reference.host);
    if (!side || !facts || others.length > 0 || cluster.quorum !== 'held') return [];
    // Fewer would be what a replacement by hand leaves behind.
    const size = cluster.members.length;
    const isCalled = foreignPeersCalling(facts, side.reference).length >= size;
    const signs = [
      ...(isCalled ? ['Its log shows cluster ID mismatches: members of another cluster take it for their peer.'] : []),
      ...signsOfMore(observation, cluster, side.reference).flatMap(([sign, names]) =>
        names.length > size ? `${sign} ${listOf(names)}.` : [],
      ),
    ];
    if (signs.length === 0) return [];
    return {
      severity: isCalled ? 'critical' : 'problem',
      hosts: [],
      summary: `On ${facts.name}, ${nameOfCluster(cluster)} lists only ${countOf(size, 'member')}, but there are signs that it had more.`,
      evidence: signs.map((text) => ({ host: facts.name, text })),
      repair: isCalled
        ? 'Get SSH to the other members, or connect to one of them, then look again.'
        : 'Reach the others, or restore a snapshot if they have lost their data. If they are gone for good, take them out of those files.',
    };
  }),
};
