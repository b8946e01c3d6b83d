import { databasePath, dataPaths } from '../../../shared/model';
import { etcdctl } from '../../etcd/gateway';
import { makeFolder, NEED_ROOM, sh } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, scriptWork, type Executor } from '../work';
import { memberFolder } from './aside';

export const snapshot: Executor<'snapshot'> = ({ member }, scope) => {
  const folder = memberFolder(scope, member);
  const file = `${folder}/snapshot.db`;
  const save = sh`timeout 1500 env ${etcdctl(member)} snapshot save ${file}.new`;
  return scriptWork(scope, member.host, {
    done: sh`[ -e ${file} ]`,
    apply: sh`
      ${supervisorOf(member).useTools}
      ${makeFolder(folder)}; ${NEED_ROOM} ${folder} "$(du -k ${databasePath(dataPaths(member))} | cut -f1)"
      ${save}
      sum=$(head -c -32 ${file}.new | sha256sum | cut -c 1-64)
      [ "$sum" = "$(tail -c 32 ${file}.new | od -v -An -tx1 | tr -d ' \\n')" ] || { echo 'Its checksum is wrong.' >&2; exit 1; }
      mv ${file}.new ${file}`,
    options: LONG,
    commands: [save],
    keeps: [file, 'A snapshot from before the first change'],
  });
};
