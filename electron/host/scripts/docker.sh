# Prints the names of Docker's containers on the host's network, where a workload's etcd is not. A call to its socket
# can start Docker, and its containers with it. So only a daemon that runs is asked, and otherwise its files are read.
docker_containers() {
  daemon=; { read -r pid </var/run/docker.pid; read -r daemon <"/proc/$pid/comm"; } 2>/dev/null
  if [ "$daemon" = dockerd ]; then
    timeout 2 docker -H unix:///var/run/docker.sock ps -a --filter network=host --format '{{.Names}}' 2>/dev/null && return
  fi
  {
    echo /var/lib/docker
    grep -hos 'data-root[=": ]*/[^" ]*' /etc/docker/daemon.json /etc/systemd/system/docker.service.d/*.conf | sed 's,^[^/]*,,'
  } | while read -r root; do
    grep -ls '"NetworkMode":"host"' "$root"/containers/*/hostconfig.json | while read -r file; do
      grep -o '"Name":"/[^"]*' "${file%/*}/config.v2.json" | cut -d/ -f2
    done
  done
}
