import { assess } from '../../shared/diagnosis/assess';
import { toProblem } from '../../shared/errors';
import {
  dataPaths,
  instanceOf,
  type Assessment,
  type EtcdCluster,
  type EtcdFacts,
  type Instance,
  type SyncFacts,
} from '../../shared/model';
import { copiesOf, HASH_LIMIT_BYTES } from '../../shared/queries/copies';
import { alarmed, etcdOn, factsOf, memberEtcds, membersIn, votersAmong } from '../../shared/queries/etcd';
import { splitOf } from '../../shared/queries/sides';
import { formatBytes } from '../../shared/words';
import { compareCopies } from '../etcd/copies';
import { readDisk } from '../etcd/disk';
import { localClientUrl, tlsOptions } from '../etcd/gateway';
import { CURL, run, sh } from '../host';
import type { Fleet, Shell } from '../ssh/types';
import type { Watch } from './host';
import { refresh } from './survey';

/** Whether the members disagree about the data, so that a plan depends on what `examine` finds. */
export function isDisputed(seen: Assessment): boolean {
  return seen.clusters.some(
    (cluster) =>
      splitOf(seen, cluster.key).length > 0 ||
      copiesOf(seen, cluster).length > 1 ||
      alarmed(seen, cluster, 'CORRUPT').length > 0,
  );
}

/** Checks what no host can tell by itself: whether the members hold the same data. */
export async function examine(fleet: Fleet, first: Assessment, watch: Watch): Promise<Assessment> {
  const sides = first.clusters.flatMap(({ key }) => splitOf(first, key));
  // A member only seems ahead of the quorum if it was read later, so the quorum is read once more.
  const serving = sides.flatMap(({ serves, etcds }) => (serves ? etcds.map(({ host }) => host) : []));
  const mayBeTiming = sides.some(({ serves }) => !serves) && serving.length > 0;
  const seen = structuredClone(mayBeTiming ? await refresh(fleet, first, serving, watch) : first);
  await Promise.all(
    seen.clusters.flatMap((cluster) => [
      compareMembers(fleet, seen, cluster),
      ...memberEtcds(seen, cluster).map(({ host }) => examineMember(fleet, seen, cluster, host)),
    ]),
  );
  return assess(seen.inventory, seen.hosts);
}

async function compareMembers(fleet: Fleet, seen: Assessment, cluster: EtcdCluster): Promise<void> {
  const members = votersAmong(membersIn(cluster, 'serving')).flatMap(({ host, revision }) => {
    const etcd = etcdOn(seen, cluster.key, host);
    return host && etcd ? { etcd, member: instanceOf(host, etcd), revision: revision ?? 0 } : [];
  });
  if (members.length < 2) return;
  const bytes = Math.max(...members.map(({ etcd }) => etcd.status?.dbBytesInUse ?? 0));
  const isSuspect = alarmed(seen, cluster, 'CORRUPT').length > 0;
  const size = isSuspect ? 'suspect' : bytes > HASH_LIMIT_BYTES ? 'large' : 'small';
  const copies = await compareCopies(fleet, members, size);
  const why =
    size === 'large'
      ? `Only revisions were compared: hashing ${formatBytes(bytes)} would hold up writes. "etcdctl endpoint hashkv --cluster" does it.`
      : 'It gave no hash that compares with the others.';
  for (const [at, { etcd, member }] of members.entries()) {
    etcd.copy = copies[at];
    if (etcd.copy?.hash === null) factsOf(seen, member.host)?.unknown.push({ what: "the hash of etcd's data", why });
  }
}

async function examineMember(fleet: Fleet, seen: Assessment, cluster: EtcdCluster, host: string): Promise<void> {
  const shell = fleet.shell(host);
  const etcd = etcdOn(seen, cluster.key, host) as EtcdFacts;
  const member = instanceOf(host, etcd);
  const isOutvoted = etcd.quorumProved && membersIn(cluster, 'running').some((one) => one.host === host);
  try {
    // It answers through another side's leader, so the survey took it for serving and left its log unread.
    if (isOutvoted) etcd.disk.lastEntry = (await readDisk(shell, dataPaths(member))).lastEntry;
    else if (etcd.status && cluster.quorum !== 'lost') etcd.syncs = await readSyncs(shell, member);
  } catch (error) {
    const what = isOutvoted ? "etcd's data" : "the speed of etcd's disk";
    factsOf(seen, host)?.unknown.push({ what, why: fleet.redact(toProblem(error).message) });
  }
}

async function readSyncs(shell: Shell, member: Instance): Promise<SyncFacts> {
  const script = sh`
    metrics=$(${CURL} -f -m 5 ${tlsOptions(member)} ${`${localClientUrl(member)}/metrics`})
    printf '%s\\n' "$metrics" | grep -E '^etcd_(disk_wal_fsync_duration_seconds|server_leader_changes)'`;
  return parseSyncs(await run(shell, script));
}

export function parseSyncs(metrics: string): SyncFacts {
  const values = new Map(metrics.split('\n').map((line) => line.split(' ') as [string, string]));
  const histogram = 'etcd_disk_wal_fsync_duration_seconds';
  const count = Number(values.get(`${histogram}_count`) ?? 0);
  const over = (seconds: string): number => count - Number(values.get(`${histogram}_bucket{le="${seconds}"}`) ?? count);
  const leaderChanges = Number(values.get('etcd_server_leader_changes_seen_total') ?? 0);
  return { count, over128Ms: over('0.128'), overOneSecond: over('1.024'), leaderChanges };
}
