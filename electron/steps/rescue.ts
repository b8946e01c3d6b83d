import { etcdOn } from '../../shared/diagnosis/lookup';
import { databasePath, dataPaths, type Instance } from '../../shared/model/instance';
import { printDeleted } from '../etcd/disk/deleted';
import { layoutOf } from '../layouts';
import { sh } from '../ssh/script';
import { makeFolder, memberFolder, NEED_ROOM } from './aside';
import { LONG, scriptWork, type Executor, type Scope } from './work';

const rescuedFolder = (scope: Scope, member: Instance): string => `${memberFolder(scope, member)}/rescued`;

/** Where a member's database is once its etcd has stopped. */
export function survivingDatabase(scope: Scope, member: Instance): string {
  const wasDeleted = etcdOn(scope.assessment, member.cluster, member.host)?.disk.deleted?.files.includes('db');
  return wasDeleted ? `${rescuedFolder(scope, member)}/db` : databasePath(dataPaths(member));
}

/** The process is paused meanwhile, so the copies are what a crash at that moment would have left. */
export const rescue: Executor<'rescue'> = ({ member, files }, scope) => {
  const folder = rescuedFolder(scope, member);
  const part = `${folder}.part`;
  const work = scriptWork(scope, member.host, {
    done: sh`[ -d ${folder} ]`,
    apply: sh`
      ${NEED_ROOM}
      rm -rf ${part}; ${makeFolder(part)}
      (
        paused=$(${layoutOf(member).pids})
        [ -n "$paused" ] || { echo 'etcd has ended, and its deleted files with it. Make a new plan.' >&2; exit 1; }
        trap 'kill -CONT $paused' EXIT; kill -STOP $paused
        open=$(${printDeleted(sh`echo $paused`)})
        [ -n "$open" ] || { echo 'etcd no longer has the deleted files open. Make a new plan.' >&2; exit 1; }
        need_room ${part} "$(du -kLc $(echo "$open" | cut -d' ' -f1) | tail -n 1 | cut -f1)"
        echo "$open" | while read -r descriptor name; do cp --sparse=always "$descriptor" ${part}/"$name"; done
      )
      sync -f ${part}; mv -T ${part} ${folder}; sync ${memberFolder(scope, member)}`,
    options: LONG,
  });
  return {
    commands: files.map((name) => sh`cp /proc/PID/fd/DESCRIPTOR ${folder}/${name}`),
    async apply() {
      const result = await work.apply();
      scope.backup(member.host, folder, 'The deleted files that etcd still had open');
      return result;
    },
  };
};
