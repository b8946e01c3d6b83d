import type { BackupFacts } from '../../shared/model/snapshot';
import { Bolt } from '../etcd/disk/bolt';
import { blocksOf, databaseFacts } from '../etcd/disk/database';
import { Unreadable } from '../etcd/disk/protobuf';
import { Session } from '../etcd/disk/session';
import { run, sh, type Script } from '../ssh/script';
import type { Shell } from '../ssh/types';
import { ASIDE_ROOT } from '../steps/aside';

/** Where Kubespray, `kubeadm upgrade`, Requorum and the usual cron jobs leave them. */
const FOLDERS = sh`/var/backups /var/backup /backup /backups /opt/backup* /opt/etcd-backup* /var/lib/etcd-backup* \\
  /etc/kubernetes/tmp/kubeadm-backup-etcd-* ${ASIDE_ROOT}/*/etcd-main/snapshot.db ${ASIDE_ROOT}/*/etcd-main/rescued \\
  ${ASIDE_ROOT}/*/etcd-main/original/member/snap/db`;
/** Of what runs have left, and again of all else, so that neither hides the other. */
const NEWEST = 5;

/** The newest backups on a host. It reads a few pages of each, so their size does not matter, and verifies none. */
export async function findBackups(shell: Shell, folders: Script = FOLDERS): Promise<BackupFacts[]> {
  // A backup folder is often a network mount, which may hang.
  const listing = await run(
    shell,
    sh`
      timeout -s KILL 1 sh -c ${
        sh`
        exec find -H ${folders} -maxdepth 5 -type f \\( -name db -o -name '*.db' -o -name '*.db.gz' -o -name '*snapshot*' \\) \\
          ! -name '*.part' -exec stat -c '%Y %s %n' {} +`.text
      } 2>/dev/null || true`,
  );
  const listed = [...listing.matchAll(/^(\d+) (\d+) (\/.+)$/gm)].sort((a, b) => Number(b[1]) - Number(a[1]));
  const newest = (areSetAside: boolean): typeof listed =>
    listed.filter(([, , , path]) => path?.startsWith(`${ASIDE_ROOT}/`) === areSetAside).slice(0, NEWEST);
  const found = [...newest(false), ...newest(true)].map(([, seconds, bytes, path = '']) => {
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
    const { revision, members } = await databaseFacts(await Bolt.open(blocksOf(session, backup.path)), backup.bytes);
    return [{ ...backup, revision, members: members.map(({ id, peerUrls }) => ({ id, peerUrls })) }];
  } catch (error) {
    if (error instanceof Unreadable) return [];
    throw error;
  }
}
