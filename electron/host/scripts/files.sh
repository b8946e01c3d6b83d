# Tells a file that is absent from one that cannot be seen.

# Like [ -e PATH ], which is also false on an I/O error, and for a link to a disk that is not mounted.
# This is false only for what is not there. Otherwise it says why, and ends the script.
exists() {
  [ ! -e "$1" ] || return 0
  place=$1
  until [ -e "$place" ]; do
    [ ! -L "$place" ] || { echo "$place is a link to $(readlink "$place"), which cannot be reached." >&2; exit 1; }
    why=$(stat -- "$place" 2>&1) || case $why in *'No such file'*) ;; *) echo "$why" >&2; exit 1 ;; esac
    case $place in ?*/*) place=${place%/*} ;; *) break ;; esac
  done
  return 1
}

# Prints the mount point, if /etc/fstab has a disk for this path that is not mounted. Lines with the option $2 do not count.
unmounted() {
  real=$(readlink -m "$1")
  [ ! -f /etc/fstab ] || while read -r device point _ options _ || [ -n "$device" ]; do
    case $device in '#'*) continue ;; esac
    case ,$options, in *,"${2-#}",*) continue ;; esac
    case $point in /?*) point=$(readlink -m "$point") ;; *) continue ;; esac
    case $real/ in "$point"/*)
      mountpoint -q "$point" || { echo "$point"; break; }
    esac
  done </etc/fstab
}

# The bare mount point looks empty, so this ends the script.
require_mounted() {
  bare=$(unmounted "$1")
  [ -z "$bare" ] || { echo "$bare is not mounted. Mount it, or take it out of /etc/fstab." >&2; exit 1; }
}

# Prints "BYTES SECONDS NAME" for each file. Prints nothing only if the folder is seen to be empty or absent.
list_folder() (
  exists "$1" || { require_mounted "$1"; exit; }
  { ls "$1/" >/dev/null && cd "$1" && stat . >/dev/null; } || exit 1
  # A running member may purge a file between the glob and stat.
  stat -L -c '%s %Y %n' -- * 2>/dev/null && exit
  for file in "$PWD"/*; do if exists "$file"; then :; fi; done
  [ -n "$(ls)" ] || require_mounted "$1"
)

# Prints standard input as the content of file $1, on one line that no content can break out of.
send_as() {
  printf 'file %s %s\n' "$(base64 -w 0)" "$1"
}
