import { databasePath, dataPaths } from '../../../shared/model/instance';
import { etcdctl } from '../../etcd/gateway';
import { layoutOf } from '../../supervisors';
import { sh } from '../../host/script';
import { makeFolder, memberFolder, NEED_ROOM } from './aside';
import { LONG, scriptWork, type Executor } from '../work';

export const snapshot: Executor<'snapshot'> = ({ member }, scope) => {
  const folder = memberFolder(scope, member);
  const file = `${folder}/snapshot.db`;
  const save = sh`timeout 1500 env ${etcdctl(member)} snapshot save ${file}.new`;
  const work = scriptWork(scope, member.host, {
    done: sh`[ -e ${file} ]`,
    apply: sh`
      ${NEED_ROOM}
      ${layoutOf(member).useTools}
      ${makeFolder(folder)}; need_room ${folder} "$(du -k ${databasePath(dataPaths(member))} | cut -f1)"
      ${save}
      sum=$(head -c -32 ${file}.new | sha256sum | cut -c 1-64)
      [ "$sum" = "$(tail -c 32 ${file}.new | od -v -An -tx1 | tr -d ' \\n')" ] || { echo 'Its checksum is wrong.' >&2; exit 1; }
      mv ${file}.new ${file}`,
    options: LONG,
  });
  return {
    commands: [save],
    async apply() {
      const result = await work.apply();
      scope.backup(member.host, file, 'A snapshot from before the first change');
      return result;
    },
  };
};
