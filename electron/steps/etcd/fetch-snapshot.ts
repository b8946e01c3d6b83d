import { Readable } from 'node:stream';
import { formatPlace, type Instance } from '../../../shared/model';
import { folderOf } from '../../../shared/paths';
import { formatBytes } from '../../../shared/words';
import { makeFolder, NEED_ROOM, sh, streamPlace } from '../../host';
import { LONG, type Executor, type Scope } from '../work';
import { memberFolder } from './aside';

export function fetchedPath(scope: Scope, member: Instance): string {
  return `${memberFolder(scope, member)}/fetched.db`;
}

/** Streams from host to host through memory, so nothing is written to the operator's disk. The next step verifies it. */
export const fetchSnapshot: Executor<'fetch-snapshot'> = ({ member, file }, scope) => {
  const { place, storedBytes } = file;
  const target = fetchedPath(scope, member);
  const isHere = place.host === member.host;
  const write = sh`${file.isGzipped ? sh`gzip -dc` : sh`cat`} ${isHere ? sh`<${place.path} ` : sh``} >${target}`;
  const script = sh`
    ${makeFolder(folderOf(target))}; rm -f ${target}; ${NEED_ROOM} ${folderOf(target)} ${Math.ceil(file.bytes / 512)}
    ${write} || { rm -f ${target}; exit 1; }
    sync ${target}`;

  async function* withProgress(): AsyncGenerator<Buffer> {
    let sent = 0;
    for await (const chunk of streamPlace(place, scope)) {
      sent += (chunk as Buffer).length;
      scope.progress(`the copy of ${formatPlace(place)}, ${formatBytes(storedBytes)}`, Math.min(1, sent / storedBytes));
      yield chunk as Buffer;
    }
  }
  return {
    commands: [write],
    async apply() {
      const stdin = isHere ? undefined : Readable.from(withProgress(), { objectMode: false });
      await scope.run(member.host, script, { ...LONG, stdin }).finally(() => stdin?.destroy());
    },
  };
};
