import { databasePath, type DataPaths, type DeletedFacts } from '../../../shared/model';
import { sh, type Script } from '../../host';
import type { Shell } from '../../ssh/types';
import { readDatabase } from './database';
import { Session } from './session';

/**
 * Prints "DESCRIPTOR NAME" for each file of the database and the log that the processes of `pids` have open, and that
 * was deleted. It lasts only as long as they do. With `paths`, so does one that was moved away from there.
 */
export function printDeleted(pids: Script, paths?: DataPaths): Script {
  // A container has paths of its own, so the ending must tell which file it is, and the inode whether it is in place.
  const dataFile = String.raw`s,^([^ ]+) .*/(db|[0-9a-f]{16}-[0-9a-f]{16}\.wal)( \(deleted\))?$,\1 \2\3,p`;
  const isInPlace = paths
    ? sh`{ [ "$open" -ef ${databasePath(paths)} ] || [ "$open" -ef ${paths.walDir}/"$name" ]; }`
    : sh`[ -z "$deleted" ]`;
  // Descriptors close while they are listed, which is no failure.
  return sh`for pid in $(${pids}); do
      { find "/proc/$pid/fd" -lname '/*' -printf '%p %l\\n' 2>&1 >&7 | grep -v 'No such file' >&2 || :; } 7>&1
    done | sed -nE ${dataFile} |
    while read -r open name deleted; do ${isInPlace} || [ ! -e "$open" ] || echo "$open $name"; done`;
}

/** Undefined if all that the member has open is where its next start will read it. */
export function readDeleted(shell: Shell, pids: Script, paths: DataPaths): Promise<DeletedFacts | undefined> {
  return Session.use(shell, async (session) => {
    const open = [...(await session.text(printDeleted(pids, paths))).matchAll(/^(\/proc\/\S+) (\S+)$/gm)];
    if (open.length === 0) return undefined;
    const descriptor = open.find(([, , name]) => name === 'db')?.[1];
    const database = descriptor ? await readDatabase(session, descriptor) : null;
    return {
      files: [...new Set(open.flatMap(([, , name]) => name ?? []))].sort(),
      revision: database?.state === 'read' ? database.revision : null,
    };
  });
}
