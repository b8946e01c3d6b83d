# Changes files so that nothing is lost and undo is exact.

# Originals go under folder $1. Sets $incoming, a private folder to build files in.
keep_in() {
  aside=$1; incoming=$aside/incoming
  rm -rf "$incoming"; (umask 077; mkdir -p "$incoming")
}

keep() {
  ! grep -qsxF "$1" "$aside/paths" || return 0
  if [ -e "$1" ]; then mkdir -p "$aside/original${1%/*}"; cp -a "$1" "$aside/original$1"; sync "$aside/original$1"; fi
  echo "$1" >>"$aside/paths"
}

# Makes the complete file $1 appear at $2 in one move, with its owner and mode.
put() {
  keep "$2"; [ -d "${2%/*}" ] || mkdir -p "${2%/*}"
  beside=${2%/*}/.${2##*/}.$$.requorum; mv -f "$1" "$beside"; sync "$beside"; mv -fT "$beside" "$2"
  ! command -v restorecon >/dev/null || restorecon "$2"
}

set_aside() { keep "$1"; rm -f "$1"; }

# Puts back every original under folder $1. What had been put in its place is set aside in turn.
put_back() {
  while IFS= read -r path; do
    undone=$1/undone$path
    if [ -e "$path" ] && [ ! -e "$undone" ]; then mkdir -p "${undone%/*}"; cp -a "$path" "$undone"; fi
    if [ -e "$1/original$path" ]; then
      beside=${path%/*}/.${path##*/}.requorum; cp -a "$1/original$path" "$beside"; mv -fT "$beside" "$path"
    else rm -f "$path"; fi
  done <"$1/paths"
}
