import { RequorumError } from '../../../shared/errors';
import { run, sh, type Script } from '../../host';
import type { Shell } from '../../ssh/types';

/** Sets $utl to the tool that handles snapshots: etcd 3.4 has no etcdutl, and 3.6's etcdctl cannot restore. */
export const SNAPSHOT_TOOL = sh`export ETCDCTL_API=3; utl=etcdutl; command -v etcdutl >/dev/null || utl=etcdctl`;

/** As `snapshot status` counts them. Null if the host has no such tool, or the file takes too long. */
export async function countKeys(shell: Shell, path: string, useTools: Script): Promise<number | null> {
  const script = sh`
    ${useTools}
    ${SNAPSHOT_TOOL}
    timeout -s KILL 3 $utl snapshot status ${path} -w json`;
  const status = await run(shell, script).catch((error: unknown) => {
    if (error instanceof RequorumError) return '';
    throw error;
  });
  const count = /"totalKey":(\d+)/.exec(status)?.[1];
  return count === undefined ? null : Number(count);
}
