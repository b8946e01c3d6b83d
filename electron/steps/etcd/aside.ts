import { dataPaths, type DataPaths, type Instance } from '../../../shared/model/instance';
import { sh, type Script } from '../../host/script';
import type { Scope } from '../work';

/** No service scans this folder, and `kubeadm reset` leaves it alone. */
export const ASIDE_ROOT = '/var/lib/requorum';

/** Ends the script unless the file system of folder $1 has room for $2 KiB, with some to spare. */
export const NEED_ROOM = sh`
  need_room() {
    room=$(df -Pk "$1" | awk 'NR == 2 { print $4 }')
    [ "$room" -gt $(($2 + 16384)) ] || { echo "$1 has $room KiB free, and $2 KiB are needed." >&2; exit 1; }
  }`;

/**
 * Moves $1 to $2, and a link as a link. Across file systems the source goes only once the copy is whole, and a second
 * try finishes it.
 */
export const MOVE = sh`
  ${NEED_ROOM}
  exists() { [ -e "$1" ] || [ -L "$1" ]; }
  move() {
    if exists "$1" && ! exists "$2"; then
      mkdir -p "\${2%/*}"
      if [ -L "$1" ] || [ "$(stat -c %m "$1")" = "$(stat -c %m "\${2%/*}")" ]; then mv -T "$1" "$2"; return; fi
      rm -rf "$2.part"; need_room "\${2%/*}" "$(du -sk "$1" | cut -f1)"
      cp -a "$1" "$2.part"; : >"$2.moving"; sync -f "$2.part"; mv -T "$2.part" "$2"; sync "\${2%/*}"
    fi
    if [ -e "$2.moving" ]; then rm -rf "$1"; rm "$2.moving"; fi
    ! exists "$1" || { echo "$2 is in the way of $1." >&2; exit 1; }
  }`;

/** Creates a folder under the run's own, which only root may enter. */
export function makeFolder(folder: string): Script {
  return sh`(umask 077; mkdir -p ${folder})`;
}

/** The run's folder for one etcd on a host. */
export function memberFolder({ plan }: Scope, { cluster }: Instance): string {
  return `${plan.asideFolder}/etcd-${cluster}`;
}

/** `staged` is new data that waits to be swapped in, `original` what the run found, and `undone` what undo took out. */
export function asideData(scope: Scope, member: Instance, name: 'staged' | 'original' | 'undone'): DataPaths {
  const dataDir = `${memberFolder(scope, member)}/${name}`;
  const live = dataPaths(member);
  return { dataDir, walDir: dataDir + (isWalApart(live) ? '/wal' : live.walDir.slice(live.dataDir.length)) };
}

/** Holds the staged data's revision on its first line, and one more line for each write that the run's proofs made. */
export function revisionLedger(scope: Scope, member: Instance): string {
  return `${memberFolder(scope, member)}/revisions`;
}

export function hasOwnWal({ dataDir, walDir }: DataPaths): boolean {
  return walDir !== `${dataDir}/member/wal`;
}

/** Whether the log must be copied and moved by itself. */
export function isWalApart({ dataDir, walDir }: DataPaths): boolean {
  return !walDir.startsWith(`${dataDir}/member/`);
}

/** All of a member's data. The data directory may hold other things too. */
export function dataFolders(paths: DataPaths): string[] {
  return [`${paths.dataDir}/member`, ...(isWalApart(paths) ? [paths.walDir] : [])];
}

export function movesOf(from: DataPaths, to: DataPaths): Script {
  const wal = isWalApart(from) ? sh`; move ${from.walDir} ${to.walDir}` : sh``;
  return sh`move ${from.dataDir}/member ${to.dataDir}/member${wal}`;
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
