import { RequorumError } from '../../shared/errors';
import type { BackupFacts } from '../../shared/model/facts';
import { Bolt } from '../etcd/disk/bolt';
import { blocksOf, databaseFacts } from '../etcd/disk/database';
import { Unreadable } from '../etcd/disk/protobuf';
import { Session } from '../etcd/disk/session';
import { run, sh, type Script } from '../ssh/script';
import type { Shell } from '../ssh/types';
import { ASIDE_ROOT } from '../steps/aside';

/** Where Kubespray, `kubeadm upgrade`, Requorum and the usual cron jobs leave them. */
const FOLDERS = sh`/var/backups /var/backup /backup /backups /opt/backup* /opt/etcd-backup* /var/lib/etcd-backup* \\
  /etc/kubernetes/tmp/kubeadm-backup-etcd-* ${ASIDE_ROOT}/*/etcd-main/snapshot.db ${ASIDE_ROOT}/*/etcd-main/rescued`;
const NEWEST = 5;

/** The newest backups on a host. It reads a few pages of each, so their size does not matter, and verifies none. */
export async function findBackups(shell: Shell, folders: Script = FOLDERS): Promise<BackupFacts[]> {
  // A backup folder is often a network mount, which may hang.
  const listing = await run(
    shell,
    sh`
      timeout -s KILL 1 sh -c ${
        sh`
        find -H ${folders} -maxdepth 5 -type f \\( -name db -o -name '*.db' -o -name '*.db.gz' -o -name '*snapshot*' \\) \\
          ! -name '*.part' -exec stat -c '%Y %s %n' {} +`.text
      } 2>/dev/null | sort -rn | head -n ${NEWEST}`,
  );
  const found = [...listing.matchAll(/^(\d+) (\d+) (\/.+)$/gm)].map(([, seconds, bytes, path = '']) => {
    const modifiedAt = new Date(Number(seconds) * 1000).toISOString();
    return { path, bytes: Number(bytes), modifiedAt, revision: null, keyCount: null };
  });
  if (found.length === 0) return [];
  return Session.use(shell, async (session) => (await Promise.all(found.map((one) => describe(session, one)))).flat(), {
    timeoutMs: 5000,
  });
}

/** Nothing for a file that is no etcd database. A packed one would have to be read whole, so its revision stays open. */
async function describe(session: Session, backup: BackupFacts): Promise<BackupFacts[]> {
  if (backup.path.endsWith('.gz')) return [backup];
  try {
    const { revision } = await databaseFacts(await Bolt.open(blocksOf(session, backup.path)), backup.bytes);
    return [{ ...backup, revision }];
  } catch (error) {
    if (error instanceof Unreadable) return [];
    throw error;
  }
}

/** Sets $utl to the tool that handles snapshots: etcd 3.4 has no etcdutl, and 3.6's etcdctl cannot restore. */
export const SNAPSHOT_TOOL = sh`export ETCDCTL_API=3; utl=etcdutl; command -v etcdutl >/dev/null || utl=etcdctl`;

/** As `snapshot status` counts them. Null if the host has no such tool, or the file takes too long. */
export async function countKeys(shell: Shell, path: string, useTools: Script): Promise<number | null> {
  const script = sh`
    ${useTools}
    ${SNAPSHOT_TOOL}
    timeout -s KILL 3 $utl snapshot status ${path} -w json`;
  const status = await run(shell, script).catch((error: unknown) => {
    if (error instanceof RequorumError) return '';
    throw error;
  });
  const count = /"totalKey":(\d+)/.exec(status)?.[1];
  return count === undefined ? null : Number(count);
}
