import { dataPathsIn, isWalApart, type DataPaths, type Instance } from '../../../shared/model';
import { makeFolder, MOVE, sh, type Script } from '../../host';
import type { Scope } from '../work';

/** The run's folder for one etcd on a host. */
export function memberFolder({ plan }: Scope, { cluster }: Instance): string {
  return `${plan.asideFolder}/etcd-${cluster}`;
}

/** `staged` is new data that waits to be swapped in, `original` what the run found, and `undone` what undo took out. */
export function asideData(scope: Scope, member: Instance, name: 'staged' | 'original' | 'undone'): DataPaths {
  return dataPathsIn(`${memberFolder(scope, member)}/${name}`, member);
}

/** Holds the staged data's revision on its first line, and one more line for each write that the run's proofs made. */
export function revisionLedger(scope: Scope, member: Instance): string {
  return `${memberFolder(scope, member)}/revisions`;
}

export function hasOwnWal({ dataDir, walDir }: DataPaths): boolean {
  return walDir !== `${dataDir}/member/wal`;
}

/** All of a member's data. The data directory may hold other things too. */
export function dataFolders(paths: DataPaths): string[] {
  return [`${paths.dataDir}/member`, ...(isWalApart(paths) ? [paths.walDir] : [])];
}

export function movesOf(from: DataPaths, to: DataPaths): Script {
  const wal = isWalApart(from) ? sh`; ${MOVE} ${from.walDir} ${to.walDir}` : sh``;
  return sh`${MOVE} ${from.dataDir}/member ${to.dataDir}/member${wal}`;
}

/** Moves etcd's data once: `marker` records it. The data directory itself stays, since it is often a mount point. */
export function moveData(from: DataPaths, to: DataPaths, marker: string): Script {
  return sh`
    if [ ! -e ${marker} ]; then
      ${makeFolder(to.dataDir)}
      ${movesOf(from, to)}
      sync ${to.dataDir}; : >${marker}; sync ${marker}
    fi`;
}
