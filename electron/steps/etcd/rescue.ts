import { databasePath, dataPaths, type Instance } from '../../../shared/model';
import { etcdOn } from '../../../shared/queries/etcd';
import { readDatabase } from '../../etcd/disk/database';
import { printDeleted } from '../../etcd/disk/deleted';
import { Session } from '../../etcd/disk/session';
import { makeFolder, NEED_ROOM, sh } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, scriptWork, type Executor, type Scope } from '../work';
import { memberFolder } from './aside';

const rescuedFolder = (scope: Scope, member: Instance): string => `${memberFolder(scope, member)}/rescued`;

/** Where a member's database is once its etcd has stopped. */
export function survivingDatabase(scope: Scope, member: Instance): string {
  const wasDeleted = etcdOn(scope.assessment, member.cluster, member.host)?.disk.deleted?.files.includes('db');
  return wasDeleted ? `${rescuedFolder(scope, member)}/db` : databasePath(dataPaths(member));
}

/** The revision of that database. Null if it does not open. */
export async function revisionAtRest(scope: Scope, member: Instance): Promise<number | null> {
  const path = survivingDatabase(scope, member);
  const database = await Session.use(scope.shell(member.host), (session) => readDatabase(session, path));
  return database.state === 'read' ? database.revision : null;
}

/** The process is paused meanwhile, so the copies are what a crash at that moment would have left. */
export const rescue: Executor<'rescue'> = ({ member }, scope) => {
  const folder = rescuedFolder(scope, member);
  const part = `${folder}.part`;
  const copy = sh`echo "$open" | while read -r descriptor name; do cp --sparse=always "$descriptor" ${part}/"$name"; done`;
  const pause = sh`trap 'kill -CONT $paused' EXIT; kill -STOP $paused`;
  return scriptWork(scope, member.host, {
    done: sh`[ -d ${folder} ]`,
    apply: sh`
      rm -rf ${part}; ${makeFolder(part)}
      (
        paused=$(${supervisorOf(member).pids})
        [ -n "$paused" ] || { echo 'etcd has ended, and its deleted files with it. Make a new plan.' >&2; exit 1; }
        ${pause}
        open=$(${printDeleted(sh`echo $paused`, dataPaths(member))})
        [ -n "$open" ] || { echo 'etcd no longer has the deleted files open. Make a new plan.' >&2; exit 1; }
        ${NEED_ROOM} ${part} "$(du -kLc $(echo "$open" | cut -d' ' -f1) | tail -n 1 | cut -f1)"
        ${copy}
      )
      sync -f ${part}; mv -T ${part} ${folder}; sync ${memberFolder(scope, member)}`,
    options: LONG,
    commands: [pause, copy],
    keeps: [folder, 'The deleted files that etcd still had open'],
  });
};
