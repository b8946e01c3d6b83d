import { run, sh, type Script } from '../host';
import { cached } from './cache';
import { installPackages, machine, quiet, SLOW, type Progress } from './machine';

const MIRROR = 'http://deb.debian.org/debian';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
const MACHINE_PACKAGES = [
  ...['debootstrap', 'debian-archive-keyring', 'systemd-container'],
  ...['iproute2', 'nftables', 'openssh-client', 'openssl'],
];
const HOST_PACKAGES = [
  ...['systemd', 'systemd-sysv', 'dbus', 'openssh-server', 'sudo', 'openssl', 'ca-certificates', 'curl', 'procps'],
  ...['iproute2', 'nftables', 'python3', 'tcsh', 'locales'],
  ...['containerd', 'runc', 'iptables', 'conntrack', 'ethtool', 'socat', 'kmod', 'catatonit'],
  'containernetworking-plugins',
];
/** Units that would cost every boot time, or change a host while a test watches it. */
const MASKED_UNITS = [
  ...['getty.target', 'console-getty.service', 'timers.target', 'systemd-logind.service', 'ldconfig.service'],
  ...['systemd-journal-catalog-update.service', 'systemd-sysusers.service', 'systemd-update-done.service'],
  ...['sshd-keygen.service', 'systemd-firstboot.service'],
];

/** The login on every host, with passwordless sudo. */
export const OPERATOR = { name: 'ops', id: 1000 };

/** The Debian release that carries each etcd. */
const ETCD_SUITES = { '3.4': 'bookworm', '3.5': 'trixie' };
export type EtcdVersion = keyof typeof ETCD_SUITES;

/** An image made by a script, which starts in the image's empty folder. The script is the recipe. */
export function scriptedImage(name: string, script: Script, before?: () => Promise<void> | void): Promise<string> {
  return cached(name, script.text, async (folder) => {
    await before?.();
    // In a mount namespace of its own, an interrupted build leaves nothing mounted.
    await run(machine, sh`cd ${folder}; umask 022; unshare -m sh -ec ${script.text}`, SLOW);
  });
}

/** A blank Debian host: systemd, sshd, sudo and a stopped containerd, but no etcd. */
export async function baseImage(progress = quiet): Promise<string> {
  const setUp = sh`
    useradd -m -s /bin/bash -p '*' -u ${OPERATOR.id} ${OPERATOR.name}
    echo ${`${OPERATOR.name} ALL=(ALL) NOPASSWD:ALL`} >/etc/sudoers.d/operator
    localedef -i de_DE -f UTF-8 de_DE.UTF-8
    systemctl -q disable containerd
    systemctl -q mask ${MASKED_UNITS}
    rm -f /etc/ssh/ssh_host_* /var/lib/dbus/machine-id /etc/resolv.conf /var/cache/apt/archives/*.deb
    : >/etc/machine-id
    : >/etc/resolv.conf`;
  const script = sh`
    debootstrap --variant=minbase --include=${HOST_PACKAGES.join(',')} trixie . ${MIRROR} >&2
    chroot . sh -ec ${setUp.text}`;
  return scriptedImage('debian', script, async () => {
    await installMachinePackages(progress);
    progress('Building the host image. This takes about two minutes, and only once');
  });
}

export function installMachinePackages(progress: Progress): Promise<void> {
  return installPackages(MACHINE_PACKAGES, progress);
}

/** Downloads signed packages of a Debian release, and unpacks them into ./unpacked. The machine's apt is left alone. */
export function unpackPackages(suite: string, packages: string[]): Script {
  return sh`(
    mkdir -p apt/lists/partial
    cd apt
    echo ${`deb [signed-by=${KEYRING}] ${MIRROR} ${suite} main`} >sources.list
    set -- -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD" \\
      -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o APT::Sandbox::User=root
    apt-get "$@" update
    apt-get "$@" download ${packages}
    for package in *.deb; do dpkg-deb -x "$package" ../unpacked; done
    rm -r ../apt
  )`;
}

/** A layer with Debian's build of etcd and its tools in /usr/local/bin. */
export function etcdLayer(version: EtcdVersion, progress = quiet): Promise<string> {
  const script = sh`
    ${unpackPackages(ETCD_SUITES[version], ['etcd-server', 'etcd-client'])}
    install -D -t usr/local/bin unpacked/usr/bin/etcd*
    rm -r unpacked`;
  return scriptedImage(`etcd-${version}`, script, () => progress(`Downloading etcd ${version}`));
}
