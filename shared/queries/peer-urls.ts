import { addressIn, isLoopback } from '../addresses';
import { peerUrls, shareUrl, type EtcdCluster, type MemberView, type Observation } from '../model';
import { etcdOn, etcdsIn } from './etcd';

/**
 * The URLs that a member should be listed at, if those in the member list do not lead to it and those in its own
 * configuration do. etcd reads that setting only at the very first start, so a difference alone is no fault.
 */
export function rightPeerUrls(
  observation: Observation,
  { key }: Pick<EtcdCluster, 'key'>,
  member: MemberView,
): string[] | null {
  const etcd = etcdOn(observation, key, member.host);
  // Before 3.5.31, updating a learner's URL promotes it.
  if (etcd?.membership?.memberId !== member.id || member.isLearner) return null;
  const configured = peerUrls(etcd);
  if (configured.length === 0 || shareUrl(configured, member.peerUrls)) return null;
  const onLoopback = (urls: string[]): boolean => urls.every((url) => isLoopback(addressIn(url)));
  if (onLoopback(member.peerUrls)) return onLoopback(configured) ? null : configured;
  const probes = etcdsIn(observation, key).flatMap(({ peers }) => peers);
  const answersAt = (urls: string[]): boolean =>
    probes.some(({ url, answer }) => urls.includes(url) && answer === 'answers');
  const isAnothers = etcdsIn(observation, key).some((other) => shareUrl(peerUrls(other), member.peerUrls));
  return answersAt(configured) && (isAnothers || !answersAt(member.peerUrls)) ? configured : null;
}
