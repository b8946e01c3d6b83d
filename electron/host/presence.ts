import { sh, type Script } from './script';

/**
 * A condition like `[ -e PATH ]`, which is also false on an I/O error, and for a link to a disk that is not mounted.
 * This one is false only for what is not there. Otherwise it says why, and ends the script.
 */
export function exists(path: string | Script): Script {
  return sh`{ [ -e ${path} ] || {
    place=${path}
    until [ -e "$place" ]; do
      [ ! -L "$place" ] || { echo "$place is a link to $(readlink "$place"), which cannot be reached." >&2; exit 1; }
      why=$(stat -- "$place" 2>&1) || case $why in *'No such file'*) ;; *) echo "$why" >&2; exit 1 ;; esac
      case $place in ?*/*) place=\${place%/*} ;; *) break ;; esac
    done
    false
  }; }`;
}

/** Prints the first of these files that exists, if any does. */
export function printFile(...paths: string[]): Script {
  return sh`for file in ${paths}; do if ${exists(sh`"$file"`)}; then cat "$file"; break; fi; done`;
}

/** Ends the script if /etc/fstab has a disk for this path that is not mounted. The bare mount point looks empty. */
export function requireMounted(path: string): Script {
  return sh`
    real=$(readlink -m ${path})
    [ ! -f /etc/fstab ] || while read -r device point _ || [ -n "$device" ]; do
      case $device in '#'*) continue ;; esac
      case $point in /?*) point=$(readlink -m "$point") ;; *) continue ;; esac
      case $real/ in "$point"/*)
        mountpoint -q "$point" || { echo "$point is not mounted. Mount it, or take it out of /etc/fstab." >&2; exit 1; }
      esac
    done </etc/fstab`;
}
