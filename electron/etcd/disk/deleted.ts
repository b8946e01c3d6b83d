import type { DeletedFacts } from '../../../shared/model/facts';
import { sh, type Script } from '../../ssh/script';
import type { Shell } from '../../ssh/types';
import { readDatabase } from './database';
import { Session } from './session';

/**
 * Prints "DESCRIPTOR NAME" for each file of the database and the log that was deleted while the processes that `pids`
 * prints have it open. It lasts only as long as they do. A container has paths of its own, so the ending must tell.
 */
export function printDeleted(pids: Script): Script {
  const dataFile = String.raw`s,^([^ ]+) .*/(db|[0-9a-f]{16}-[0-9a-f]{16}\.wal) \(deleted\)$,\1 \2,p`;
  return sh`for pid in $(${pids}); do find "/proc/$pid/fd" -lname '* (deleted)' -printf '%p %l\\n' 2>/dev/null; done |
    sed -nE ${dataFile}`;
}

/** Undefined if all that the member has open is still on its disk. */
export function readDeleted(shell: Shell, pids: Script): Promise<DeletedFacts | undefined> {
  return Session.use(shell, async (session) => {
    const open = [...((await session.output(printDeleted(pids)))?.toString() ?? '').matchAll(/^(\S+) (\S+)$/gm)];
    if (open.length === 0) return undefined;
    const descriptor = open.find(([, , name]) => name === 'db')?.[1];
    const database = descriptor ? await readDatabase(session, descriptor) : null;
    return {
      files: [...new Set(open.flatMap(([, , name]) => name ?? []))].sort(),
      revision: database?.state === 'read' ? database.revision : null,
    };
  });
}
