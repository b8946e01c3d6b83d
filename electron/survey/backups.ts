import type { BackupFacts } from '../../shared/model';
import { Bolt, type ReadBlocks } from '../etcd/disk/bolt';
import { blocksOf, databaseFacts } from '../etcd/disk/database';
import { Unreadable } from '../etcd/disk/protobuf';
import { Session } from '../etcd/disk/session';
import { ASIDE_ROOT, run, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';

/** Where Kubespray, `kubeadm upgrade`, Requorum and the usual cron jobs leave them. */
const FOLDERS = sh`/var/backups /var/backup /backup /backups /opt/backup* /opt/etcd-backup* /var/lib/etcd-backup* \\
  /etc/kubernetes/tmp/kubeadm-backup-etcd-* ${ASIDE_ROOT}/*/etcd-main/snapshot.db ${ASIDE_ROOT}/*/etcd-main/rescued \\
  ${ASIDE_ROOT}/*/etcd-main/original/member/snap/db`;
/** Of what runs have left, and again of all else, so that neither hides the other. */
const NEWEST = 5;
/** It follows the 16-byte header of a database's first page. */
const BOLT_MAGIC = 'edda0ced';

/** Files with a backup's name that are none, such as a job's logs, are passed over up to this many. */
const MOST_TRIED = 100;
/** A backup folder is often a network mount, which may hang. */
const SEARCH_SECONDS = [1, 4];

/** The newest backups on a host. It reads a few pages of each, so their size does not matter, and verifies none. */
export async function findBackups(shell: Shell, folders: Script = FOLDERS): Promise<BackupFacts[]> {
  const listed = [...(await search(shell, folders)).matchAll(/^(\d+) (\d+) (\/.+)$/gm)]
    .sort((a, b) => Number(b[1]) - Number(a[1]))
    .map(([, seconds, bytes, path = '']) => {
      const modifiedAt = new Date(Number(seconds) * 1000).toISOString();
      return { path, bytes: Number(bytes), modifiedAt, revision: null, keyCount: null };
    });
  if (listed.length === 0) return [];
  const groups = [false, true].map((wanted) =>
    listed.filter(({ path }) => path.startsWith(`${ASIDE_ROOT}/`) === wanted),
  );
  const read = async (session: Session): Promise<BackupFacts[]> =>
    (await Promise.all(groups.map((files) => newestOf(session, files)))).flat();
  return Session.use(shell, read, { timeoutMs: 5000 });
}

async function search(shell: Shell, folders: Script): Promise<string> {
  const find = sh`
    exec find -H ${folders} -maxdepth 5 -type f \\( -name db -o -name '*.db' -o -name '*.db.gz' -o -name '*snapshot*' \\) \\
      ! -name '*.part' -exec stat -c '%Y %s %n' {} +`;
  for (const seconds of SEARCH_SECONDS) {
    // Most of the folders are absent, which find ends with status 1 for.
    const listing = await run(
      shell,
      sh`timeout -s KILL ${seconds} sh -c ${find.text} 2>&1 || [ $? = 1 ] || echo unfinished`,
    );
    const complaint = listing.match(/^(find|stat): .*/gm)?.find((line) => !/No such file|Not a directory/.test(line));
    if (complaint) throw new Error(complaint);
    if (!listing.endsWith('unfinished\n')) return listing;
  }
  throw new Error(`The backup folders could not be searched within ${SEARCH_SECONDS.at(-1)} s.`);
}

async function newestOf(session: Session, files: BackupFacts[]): Promise<BackupFacts[]> {
  const found: BackupFacts[] = [];
  for (let at = 0; at < files.length && found.length < NEWEST; at += NEWEST) {
    if (at >= MOST_TRIED && found.length === 0) throw new Error(`The newest ${MOST_TRIED} files there are no backups.`);
    if (at >= MOST_TRIED) break;
    found.push(...(await Promise.all(files.slice(at, at + NEWEST).map((file) => describe(session, file)))).flat());
  }
  return found.slice(0, NEWEST);
}

/** Nothing for a file that is no etcd database. A packed one would have to be read whole, so its revision stays open. */
async function describe(session: Session, backup: BackupFacts): Promise<BackupFacts[]> {
  if (!backup.path.endsWith('.gz')) return withRevision(backup, blocksOf(session, backup.path), backup.bytes);
  const start = await session.output(
    sh`gzip -dc <${backup.path} 2>/dev/null | head -c 20 | od -An -tx1 | tr -d ' \\n'`,
  );
  return start?.toString().endsWith(BOLT_MAGIC) ? [backup] : [];
}

export async function withRevision(backup: BackupFacts, read: ReadBlocks, bytes: number): Promise<BackupFacts[]> {
  try {
    const { revision, members } = await databaseFacts(await Bolt.open(read), bytes);
    return [{ ...backup, revision, members: members.map(({ id, peerUrls }) => ({ id, peerUrls })) }];
  } catch (error) {
    if (error instanceof Unreadable) return [];
    throw error;
  }
}
