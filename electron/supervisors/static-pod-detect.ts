import { MANIFESTS } from '../../shared/model/kubernetes';
import { fileNameOf } from '../../shared/paths';
import { printFile } from '../host/presence';
import { sh } from '../host/script';
import { linesOf, onlyIf, readWholeSections } from '../host/sections';
import { settingOf } from '../../shared/formats/env-file';
import { hasForceFlag } from '../../shared/formats/force-flag';
import { knownSettings, type Detected, type Detector } from './supervisor';
import { onHost, parseManifest } from '../../shared/formats/pod-manifest';
import { copiesOf, HELD, isParked, manifestOf, pidsOf } from '../kubernetes/static-pods';

const MANIFEST = manifestOf('etcd');

/**
 * Prints the names of Docker's containers on the host's network, where a workload's etcd is not. A call to its socket
 * can start Docker, and its containers with it. So only a daemon that runs is asked, and otherwise its files are read.
 */
const DOCKER_CONTAINERS = sh`
  { read -r pid </var/run/docker.pid; read -r daemon <"/proc/$pid/comm"; } 2>/dev/null
  [ "$daemon" = dockerd ] &&
    timeout 2 docker -H unix:///var/run/docker.sock ps -a --filter network=host --format '{{.Names}}' 2>/dev/null ||
    for root in /var/lib/docker $(
      grep -hos 'data-root[=": ]*/[^" ]*' /etc/docker/daemon.json /etc/systemd/system/docker.service.d/*.conf | sed 's,^[^/]*,,'
    ); do
      for file in $(grep -ls '"NetworkMode":"host"' "$root"/containers/*/hostconfig.json); do
        grep -o '"Name":"/[^"]*' "\${file%/*}/config.v2.json" | cut -d/ -f2
      done
    done`;

/** Prints the name of any other way to run a control plane's etcd. */
const OTHER_LAYOUTS = sh`
  [ ! -d /var/lib/rancher/k3s/server/tls ] || echo k3s
  [ ! -d /var/lib/rancher/rke2/server/tls ] || echo RKE2
  [ ! -d /var/lib/k0s/pki/etcd ] || echo k0s
  [ ! -d /var/snap/microk8s/current/certs ] || echo MicroK8s
  [ ! -e ${MANIFESTS}/etcd-pod.yaml ] || echo OpenShift
  set -- ${MANIFESTS}/etcd*.manifest; [ ! -e "$1" ] || echo kOps
  [ ! -S /var/run/docker.sock ] || ! { ${DOCKER_CONTAINERS}; } | grep -qE '^etcd[0-9]*$' || echo 'etcd in Docker'`;

/** Also true where that cannot be told. */
const MENTIONS_ETCD = sh`[ -e ${MANIFEST} ] || ${isParked('etcd')} ||
  { { [ -d ${MANIFESTS} ] || [ -L ${MANIFESTS} ]; } && { grep -qs etcd ${MANIFESTS}/*; [ $? != 1 ]; }; }`;

export const detectStaticPod: Detector = async (shell) =>
  parseStaticPod(
    await readWholeSections(shell, {
      ...onlyIf(MENTIONS_ETCD, {
        manifest: printFile(MANIFEST, `${HELD}/etcd.yaml`),
        state: sh`
        ! ${isParked('etcd')} || { echo held; exit; }
        [ ! -e ${MANIFEST} ] || ! systemctl -q is-active kubelet || echo supervised`,
        pids: pidsOf('etcd'),
        // With no manifest in its usual place, an etcd pod of any name counts.
        copies: sh`${copiesOf('etcd')}; grep -lsE '^ +component: "?etcd"?$' ${MANIFESTS}/* || true`,
        forcingCopies: sh`${copiesOf('etcd')} | xargs -rd '\\n' grep -lE '^ *- .?--force-new-cluster' || true`,
      }),
      other: OTHER_LAYOUTS,
    }),
  );

export function parseStaticPod(
  seen: Record<'manifest' | 'state' | 'pids' | 'copies' | 'forcingCopies' | 'other', string>,
): Detected {
  const refuse = (unsupported: string | null): Detected => ({ installed: [], unsupported });
  const [other] = linesOf(seen.other);
  if (other) return refuse(other);
  if (!seen.manifest) return refuse(seen.copies ? `an etcd static pod whose manifest is not ${MANIFEST}` : null);

  const manifest = parseManifest(seen.manifest, MANIFEST);
  const fromEnvironment = [...manifest.environment].flatMap(([variable, value]) => {
    const setting = settingOf(variable);
    return setting ? [[setting, value] as const] : [];
  });
  const written = knownSettings([...fromEnvironment, ...manifest.flags]);
  const isPlain = fileNameOf(manifest.program) === 'etcd' && manifest.container === 'etcd' && !written['config-file'];
  if (!isPlain || !onHost(manifest, written['data-dir'] ?? '')) {
    return refuse('an etcd static pod that kubeadm did not write');
  }
  // After a restore by hand, the data often lies elsewhere on the host than the container sees it.
  const settings = Object.entries(written).map(([setting, value]) => [
    setting,
    /-(dir|file)$/.test(setting) ? (onHost(manifest, value) ?? value) : value,
  ]);
  const installed: Detected['installed'][number] = {
    cluster: 'main',
    install: { layout: 'static-pod', configFile: MANIFEST, image: manifest.image },
    settings: Object.fromEntries(settings) as typeof written,
    process: seen.pids ? 'running' : seen.state === 'supervised' ? 'crashing' : 'stopped',
    held: seen.state === 'held',
    forceFlagIn: [...(hasForceFlag(seen.manifest) ? [MANIFEST] : []), ...linesOf(seen.forcingCopies)],
  };
  return { installed: [installed], unsupported: null };
}
