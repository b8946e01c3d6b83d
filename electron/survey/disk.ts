import { dataPaths, type FileSystemFacts, type Instance, type MemberStatus } from '../../shared/model';
import { isFull, lacksRoomForCopy } from '../../shared/queries/space';
import { MOUNT_OF, PROBE_TIMEOUT_MS, readSections, run, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { logLines, printLog } from './log';

/** The file systems of the data and of the log. For a folder that is missing, that of its nearest parent. */
export function printFileSystems(instance: Instance): Script {
  const { dataDir, walDir } = dataPaths(instance);
  return sh`
    for folder in ${dataDir} ${walDir}; do
      until [ -e "$folder" ]; do folder=$(dirname "$folder"); done
      [ -w "$folder" ] || printf 'read-only '
      echo "$(stat -f -c '%a %S %d %c' "$folder") $(${MOUNT_OF} "$folder")"
    done`;
}

export function parseFileSystems(output: string): FileSystemFacts[] {
  const found = [...output.matchAll(/^(read-only )?(\d+) (\d+) (\d+) (\d+) (.*)$/gm)].map(
    ([, readOnly, blocks, blockBytes, freeInodes, inodes, mount = '']) => ({
      mount,
      freeBytes: Number(blocks) * Number(blockBytes),
      // A file system that makes inodes as it needs them reports none.
      freeInodes: Number(inodes) > 0 ? Number(freeInodes) : null,
      ...(readOnly && { isReadOnly: true }),
      largest: [],
    }),
  );
  return found.filter(({ mount }, at) => at === 0 || mount !== found[0]?.mount);
}

const LARGEST = 5;

/** Only where room is short. It gives what it has counted within 2 s. */
export async function withLargest(
  shell: Shell,
  disk: FileSystemFacts,
  status: MemberStatus | null,
): Promise<FileSystemFacts> {
  if (!isFull(disk) && !lacksRoomForCopy(disk, status)) return disk;
  const script = sh`timeout -s KILL 2 du -xak -d 3 ${disk.mount} 2>/dev/null | awk '$1 >= 1024 && n++ < 5000'`;
  return { ...disk, largest: parseLargest(await run(shell, script, { timeoutMs: PROBE_TIMEOUT_MS })) };
}

/** A folder is left out where one thing in it makes up most of it. */
export function parseLargest(output: string): FileSystemFacts['largest'] {
  const entries = [...output.matchAll(/^(\d+)\t(.+)$/gm)]
    .map(([, kibibytes, path = '']) => ({ path, bytes: Number(kibibytes) * 1024 }))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, 10 * LARGEST);
  const isExplained = ({ path, bytes }: (typeof entries)[number]): boolean =>
    entries.some((one) => one.path !== path && one.path.startsWith(path.replace(/\/?$/, '/')) && one.bytes > bytes / 2);
  return entries.filter((entry) => !isExplained(entry)).slice(0, LARGEST);
}

/** What etcd dies with when its files are damaged, or hold other data than its peers'. */
const DAMAGE = [
  ...['invalid database', 'signal SIGBUS', 'assertion failed: Page expected', 'invalid page type'],
  ...['failed to get all reachable pages', 'invalid freelist page', 'page [0-9]+ already freed'],
  ...['failed to recover v3 backend', 'recovering backend from snapshot error', 'wal(pb)?: crc mismatch'],
  ...['wal: max entry size limit exceeded', 'tocommit[(][0-9]+[)] is out of range', 'found data inconsistency'],
];
/** A crash can print the stack of every goroutine after its cause. */
const CRASH_LINES = 3000;

/** Filters a log down to the first sign of damage since etcd last started. Lesser lines can quote keys, and do not count. */
export const FIND_DAMAGE = sh`awk -v damage=${DAMAGE.join('|')} '
  /"msg":"Running: "|etcd Version: / { found = "" }
  found == "" && $0 ~ damage && !/"level":"(debug|info|warn)"| [DIW] [|] / { found = $0 }
  END { print substr(found, 1, 8000) }'`;

/** The disk reader checks only the pages that it needs. etcd itself has tried them all. */
export async function readDamageInLog(shell: Shell, instance: Instance): Promise<string | null> {
  const { found } = await readSections(shell, { found: sh`${printLog(instance, CRASH_LINES)} | ${FIND_DAMAGE}` });
  const [line] = logLines(shell, found);
  return line ? `Its last start ended with: ${line}` : null;
}
