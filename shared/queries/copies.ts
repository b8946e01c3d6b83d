import type { CopyFacts, EtcdCluster, MemberView, Observation } from '../model';
import { etcdOn, membersIn } from './etcd';

/** Hashing reads the whole database, and holds up its member's writes meanwhile. */
export const HASH_LIMIT_BYTES = 256 * 2 ** 20;

/** Members whose data is equal. */
export interface Copy extends CopyFacts {
  members: MemberView[];
}

/** The different copies of the data that the serving members hold, the most widely held first. */
export function copiesOf(observation: Pick<Observation, 'hosts'>, cluster: EtcdCluster): Copy[] {
  const compared = membersIn(cluster, 'serving').flatMap((member) => {
    const copy = etcdOn(observation, cluster.key, member.host)?.copy;
    return copy ? { member, copy } : [];
  });
  const copies = new Map<string, Copy>();
  for (const { member, copy } of compared) {
    // A hash that could not be had tells nothing.
    if (copy.hash === null && !copy.isBehind && compared.some((other) => other.copy.hash !== null)) continue;
    const key = `${copy.hash} ${copy.isBehind}`;
    copies.set(key, { ...copy, members: [...(copies.get(key)?.members ?? []), member] });
  }
  return [...copies.values()].sort((a, b) => b.members.length - a.members.length);
}

export function describeCopy({ hash, revision, isBehind }: CopyFacts): string {
  const hashed = hash === null ? 'Its data was not hashed.' : `Its hash at revision ${revision} is ${hash}.`;
  return isBehind ? `${hashed} It lacks revisions that another member has.` : hashed;
}
