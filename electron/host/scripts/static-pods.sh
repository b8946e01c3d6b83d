# Finds static pods with no help from the container runtime. These only read, but they pick what root kills.
# Only a static pod's UID has no dashes, so an etcd or an API server that runs as a workload is never picked.

# Prints the manifest of pod $1, also while it is held.
print_manifest() {
  { cat "/etc/kubernetes/manifests/$1.yaml" || cat "/etc/kubernetes/held-manifests/$1.yaml"; } 2>/dev/null
}

# Succeeds if $2, a static pod's log folder NAMESPACE_POD-NODE_UID, shows it to be another pod than that of manifest
# $1: a second scheduler, say, whose container has the same name. Where that cannot be told, it is not.
is_another_pod() {
  pod=${2#*_}; pod=${pod%_*}
  { [ -d "$2" ] && [ "$pod" != "$1-$(uname -n)" ]; } || return 1
  node=$(openssl x509 -noout -subject -in /var/lib/kubelet/pki/kubelet-client-current.pem 2>/dev/null |
    sed 's/.*system:node://; s/,.*//')
  own=${pod%-"$node"}
  [ "$own" != "$pod" ] && [ "$own" != "$1" ] && ! print_manifest "$1" | grep -qE "name: .?$own([^a-z0-9.-]|\$)"
}

# Prints the processes of these static pods' containers. If $only_pods is set, those that it does not name are left out.
pids_of() {
  for container; do
    case " ${only_pods-$container} " in *" $container "*) ;; *) continue ;; esac
    # The kernel keeps 15 letters of a program's name. Kubespray's nginx-proxy runs nginx.
    program=$(printf %.15s "$container"); [ "$container" != nginx-proxy ] || program=nginx
    { grep -lsx "$program" /proc/[0-9]*/comm || :; } | while read -r comm; do
      pid=${comm%/comm}
      uid=$(sed -nE "s,.*/pods/([0-9a-f]{32})/containers/$container/.*,\\1,p" "$pid/mountinfo" 2>/dev/null) || continue
      [ -n "$uid" ] || continue
      for logs in /var/log/pods/*_"${uid%%[!0-9a-f]*}"; do
        is_another_pod "$container" "$logs" || { echo "${pid##*/}"; break; }
      done
    done
  done
}

# Prints the last $2 lines of the newest log of static pod $1, without the runtime's prefix.
pod_log() {
  { ls -t /var/log/pods/kube-system_"$1"-*/"$1"/*.log 2>/dev/null || :; } | while read -r log; do
    logs=${log%/*/*}
    case ${logs##*_} in *-*) continue ;; esac
    is_another_pod "$1" "$logs" || { tail -n "$2" "$log" | cut -d' ' -f4-; break; }
  done
}
