// Makes staged data ready to be served, where it is older than what clients may have seen.
import { refusal } from '../../../shared/errors';
import { databasePath, type Instance } from '../../../shared/model';
import { etcdsIn } from '../../../shared/queries/etcd';
import { quotaOf } from '../../../shared/queries/space';
import { formatBytes } from '../../../shared/words';
import { raiseRevision } from '../../etcd/disk/database';
import { etcdctl, parseReply, requests } from '../../etcd/gateway';
import { linesOf, sh, type Script } from '../../host';
import { LONG, type Scope } from '../work';
import { asideData } from './aside';
import { trialEtcdOf } from './trial-etcd';

/** 100,000 a second, which no cluster keeps up. It stays a safe integer in JSON for over a thousand years. */
const REVISIONS_PER_MS = 100;
/** More than a busy cluster writes in a week, so it also covers revisions that only lost members had reached. */
const MARGIN = 1_000_000_000;

/**
 * Above every revision that the cluster has had. With all its disks lost, nothing shows how high an earlier restore
 * went, so each takes its revision from the clock.
 */
export function nextRevision(highestSeen: number, now: number): number {
  const byClock = now * REVISIONS_PER_MS;
  return byClock > highestSeen ? byClock : highestSeen + MARGIN;
}

export function revisionToReach({ assessment }: Scope, { cluster }: Instance): number {
  const members = etcdsIn(assessment, cluster).map(({ status, disk }) => status?.revision ?? disk.revision);
  const { snapshot, hosts } = assessment;
  const files = [...hosts.flatMap(({ backups }) => backups), ...(snapshot && 'revision' in snapshot ? [snapshot] : [])];
  const seen = [...members, ...files.map(({ revision }) => revision)];
  return nextRevision(Math.max(0, ...seen.map((revision) => revision ?? 0)), Date.now());
}

interface Trial {
  commands: Script[];
  /** Starts the staged data, clears its alarms, writes to it and compacts it. Resolves to its revision. */
  raiseTo(revision: number): Promise<number>;
}

export function trialOf(scope: Scope, member: Instance): Trial {
  const { host } = member;
  const staged = asideData(scope, member, 'staged');
  // Without a quota, a database that was full can be compacted before it is judged.
  const trialEtcd = trialEtcdOf(member, staged, { 'quota-backend-bytes': '-1' });
  const { instance } = trialEtcd;
  const quota = quotaOf(member);
  const control = sh`${etcdctl(instance)} --command-timeout 10m`;
  const work = sh`
    alarms=$(${control} alarm disarm); echo "$alarms"
    ${requests.put(instance)} | grep -q revision || { echo 'The staged data accepts no write.' >&2; exit 1; }
    revision=$(${requests.delete(instance)} | sed 's/.*"revision":"\\([0-9]*\\)".*/\\1/')
    ${control} compaction --physical "$revision"
    if echo "$alarms" | grep -q NOSPACE || [ "$(stat -c %s ${databasePath(staged)})" -ge ${Math.min(quota, Number.MAX_SAFE_INTEGER)} ]; then ${control} defrag; fi
    ${requests.status(instance, 20)}`;

  async function tryOut(): Promise<number> {
    const output = await scope.run(host, trialEtcd.around(work), LONG);
    const { header, dbSize } = parseReply<{ dbSize: string }>(linesOf(output).at(-1) ?? '');
    if (Number(dbSize) >= quota) {
      const message = `The staged data takes ${formatBytes(Number(dbSize))}, and etcd's quota is ${formatBytes(quota)}.`;
      throw refusal(message, 'Raise quota-backend-bytes on every member, then make a new plan.');
    }
    if (output.includes('CORRUPT')) {
      const text = 'This data dates from when etcd reported that its members disagreed. Check the objects in it.';
      scope.followUp(null, text, { urgent: true });
    }
    return Number(header.revision);
  }

  return {
    commands: [trialEtcd.command, work],
    async raiseTo(wanted) {
      let revision = await tryOut();
      if (revision < wanted) {
        scope.info("etcd's tools have not raised the revision, so it is raised in the staged database itself.");
        await raiseRevision(scope.shell(host), databasePath(staged), wanted);
        revision = Number(parseReply(await scope.run(host, trialEtcd.around(sh`:`), LONG)).header.revision);
        if (revision < wanted) throw new Error(`The staged data is at revision ${revision}, and not at ${wanted}.`);
      }
      scope.info(`The staged data is at revision ${revision}, and all before that counts as compacted.`);
      return revision;
    },
  };
}
