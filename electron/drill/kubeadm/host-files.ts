export const KUBERNETES_VERSION = '1.34.3';
export const ETCD_TAG = '3.5.16-0';
export const IMAGES = {
  pause: 'registry.k8s.io/pause:3.10.1',
  etcd: `registry.k8s.io/etcd:${ETCD_TAG}`,
  nginx: 'docker.io/library/nginx:drill',
};

// A drill host has no cpu or memory controller, no CAP_SYS_RESOURCE, and a read-only /proc/sys.
// Most of these files keep containerd, the kubelet and kubeadm from noticing.

const containerd = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${IMAGES.pause}"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "/usr/lib/cni"
    conf_dir = "/etc/cni/net.d"`;

/** Any network plugin makes a Node Ready. The static pods use the host's network. */
const cni = JSON.stringify({
  cniVersion: '1.0.0',
  name: 'drill',
  plugins: [{ type: 'bridge', bridge: 'cni0', ipam: { type: 'host-local', subnet: '10.88.0.0/24' } }],
});

/** The kubelet reads the kernel settings that it wants from plain files, so it never tries to write them. */
const prepare = `#!/bin/sh -e
mkdir -p /run/drill
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \\
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  name=\${setting%=*}
  echo "\${setting#*=}" >"/run/drill/\${name##*/}"
  mount --bind "/run/drill/\${name##*/}" "/proc/sys/$name"
done
ln -sf /dev/null /dev/kmsg`;

/** Only kubeadm may see the full list of controllers: the kubelet refuses a file that is mounted there. */
const kubeadm = `#!/bin/sh
case $1 in init | join)
  echo cpuset cpu io memory hugetlb pids >/run/drill-controllers
  exec unshare -m sh -c 'mount --bind /run/drill-controllers /sys/fs/cgroup/cgroup.controllers &&
    exec /usr/local/bin/kubeadm "$@"' sh "$@" ;;
esac
exec /usr/local/bin/kubeadm "$@"`;

const prepareUnit = `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/drill-prepare`;

/** Until kubeadm has run there is nothing for a kubelet to do, and the condition saves its restart loop. */
const kubeletUnit = `[Unit]
Description=Kubernetes node agent
Requires=drill-prepare.service
After=drill-prepare.service containerd.service
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target`;

export const HOST_FILES: Record<string, string> = {
  '/etc/containerd/config.toml': containerd,
  '/etc/cni/net.d/10-drill.conflist': cni,
  '/usr/local/sbin/drill-prepare': prepare,
  '/usr/local/sbin/kubeadm': kubeadm,
  '/etc/systemd/system/drill-prepare.service': prepareUnit,
  '/etc/systemd/system/kubelet.service': kubeletUnit,
};

export const KUBELET_CONFIGURATION = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: ['none'],
  oomScoreAdj: 0,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'nodefs.available': '0%', 'nodefs.inodesFree': '0%', 'imagefs.available': '0%' },
};
