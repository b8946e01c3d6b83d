# Ends the script unless the file system of folder $1 has room for $2 KiB, with some to spare.
need_room() {
  room=$(df -Pk "$1" | awk 'NR == 2 { print $4 }')
  [ "$room" -gt $(($2 + 16384)) ] || { echo "$1 has $room KiB free, and $2 KiB are needed." >&2; exit 1; }
}

# Unlike stat's %m, df names a bind mount too. Across one, mv would copy, and a failure would leave no mark.
mount_of() { df -P "$1/" | sed -nE '2s/^.* [0-9-]+%? +(\/.*)$/\1/p'; }

is_taken() { [ -e "$1" ] || [ -L "$1" ]; }

# Moves $1 to $2, and a link as a link. Across file systems the source goes only once the copy is whole, and a second
# try finishes it.
move() {
  if is_taken "$1" && ! is_taken "$2"; then
    mkdir -p "${2%/*}"
    if [ -L "$1" ] || [ "$(mount_of "${1%/*}")" = "$(mount_of "${2%/*}")" ]; then mv -T "$1" "$2"; return; fi
    [ -w "${1%/*}/" ] || { echo "${1%/*} is read-only. Make it writable first." >&2; exit 1; }
    rm -rf "$2.part"; need_room "${2%/*}" "$(du -sk "$1" | cut -f1)"
    cp -a "$1" "$2.part"; : >"$2.moving"; sync -f "$2.part"; mv -T "$2.part" "$2"; sync "${2%/*}"
  fi
  if [ -e "$2.moving" ]; then rm -rf "$1"; rm "$2.moving"; fi
  ! is_taken "$1" || { echo "$2 is in the way of $1." >&2; exit 1; }
}
