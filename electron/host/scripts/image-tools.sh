# Copies etcd's programs out of image $1 into folder $2, which appears only when whole.
copy_tools() (
  umask 077; mounted=$2.$$; mkdir -p "$mounted" "$mounted.copy"
  trap 'ctr -n k8s.io images unmount --rm "$mounted" >/dev/null; rm -rf "$mounted.copy"; rmdir "$mounted"' EXIT
  ctr -n k8s.io images mount "$1" "$mounted" >/dev/null
  for tool in etcd etcdctl etcdutl; do
    [ ! -e "$mounted/usr/local/bin/$tool" ] || cp "$mounted/usr/local/bin/$tool" "$mounted.copy/"
  done
  mv -T "$mounted.copy" "$2" || [ -d "$2" ]
)
