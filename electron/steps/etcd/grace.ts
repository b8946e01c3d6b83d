// How long etcd is given to stop by itself, in seconds, before it is killed.
import type { Instance } from '../../../shared/model';
import { etcdOn, etcdsIn } from '../../../shared/queries/etcd';
import { survivesKill } from '../../../shared/queries/etcd-bugs';
import type { Scope } from '../work';

export function isSafeToKill({ assessment }: Scope, { cluster }: Instance): boolean {
  return etcdsIn(assessment, cluster).every(({ version }) => survivesKill(version));
}

/** A clean stop takes about a second, but waits for open watches and dead peers. Only some releases need that waited out. */
export function graceWhileServing(scope: Scope, member: Instance): number {
  return isSafeToKill(scope, member) ? 3 : 90;
}

/** A member without a quorum applies no write that a kill could cut in two, and its clean stop can hang for 90 s. */
export function graceAsFound(scope: Scope, member: Instance): number {
  const etcd = etcdOn(scope.assessment, member.cluster, member.host);
  const hasNoQuorum = scope.assessment.clusters.some(({ key, quorum }) => key === member.cluster && quorum === 'lost');
  return hasNoQuorum && !etcd?.quorumProved ? 0.1 : graceWhileServing(scope, member);
}

/** For the script that stops it. */
export const STOPPING = { timeoutMs: 180_000 };
