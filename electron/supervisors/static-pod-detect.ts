import { recognise } from '../../shared/distributions';
import type { Launch } from '../../shared/distributions/distribution';
import { settingsIn } from '../../shared/formats/env-file';
import { hasForceFlag } from '../../shared/formats/force-flag';
import { onHost, parseManifest } from '../../shared/formats/pod-manifest';
import { MANIFESTS, type EtcdSettings } from '../../shared/model';
import { fileNameOf } from '../../shared/paths';
import { linesOf, onlyIf, printFile, readText, readWholeSections, sh, shellFunction } from '../host';
import { copiesOf, HELD, isParked, manifestOf, pidsOf } from '../kubernetes/static-pods';
import type { Shell } from '../ssh/types';
import { unsupported, type Detected, type Detector, type Installed } from './supervisor';

const MANIFEST = manifestOf('etcd');

/** Prints the name of any other way to run a control plane's etcd. */
const OTHER_LAYOUTS = sh`
  [ ! -d /var/lib/rancher/k3s/server/tls ] || echo k3s
  [ ! -d /var/lib/rancher/rke2/server/tls ] || echo RKE2
  [ ! -d /var/lib/k0s/pki/etcd ] || echo k0s
  [ ! -d /var/snap/microk8s/current/certs ] || echo MicroK8s
  [ ! -e ${MANIFESTS}/etcd-pod.yaml ] || echo OpenShift
  set -- ${MANIFESTS}/etcd*.manifest; [ ! -e "$1" ] || echo kOps
  [ ! -S /var/run/docker.sock ] || ! ${shellFunction('docker.sh', 'docker_containers')} | grep -qE '^etcd[0-9]*$' || echo 'etcd in Docker'`;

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
    shell,
  );

export async function parseStaticPod(
  seen: Record<'manifest' | 'state' | 'pids' | 'copies' | 'forcingCopies' | 'other', string>,
  shell: Shell,
): Promise<Detected> {
  const [other] = linesOf(seen.other);
  if (other) return unsupported(other);
  if (!seen.manifest) return unsupported(seen.copies ? `an etcd static pod whose manifest is not ${MANIFEST}` : null);

  const manifest = parseManifest(seen.manifest, MANIFEST);
  const launch: Launch = {
    supervisor: 'static-pod',
    cluster: 'main',
    user: 'root',
    flags: Object.fromEntries(manifest.flags),
    environment: settingsIn(manifest.environment),
    files: [{ path: MANIFEST, text: seen.manifest }],
    read: (path) => readText(shell, onHost(manifest, path) ?? path),
    version: async () => manifest.image,
  };
  const isEtcd = fileNameOf(manifest.program) === 'etcd' && manifest.container === 'etcd';
  const known = isEtcd && (await recognise(launch));
  if (typeof known === 'string') return unsupported(known);
  if (!known || !onHost(manifest, known.settings['data-dir'] ?? '')) {
    return unsupported('an etcd static pod that kubeadm did not write');
  }
  // After a restore by hand, the data often lies elsewhere on the host than the container sees it.
  const settings = Object.entries(known.settings).map(([setting, value]) => [
    setting,
    /-(dir|file)$/.test(setting) ? (onHost(manifest, value) ?? value) : value,
  ]);
  const installed: Installed = {
    cluster: 'main',
    install: {
      supervisor: 'static-pod',
      image: manifest.image,
      distribution: known.distribution,
      configFile: known.configFile,
    },
    settings: Object.fromEntries(settings) as EtcdSettings,
    process: seen.pids ? 'running' : seen.state === 'supervised' ? 'crashing' : 'stopped',
    held: seen.state === 'held',
    forceFlagIn: [...(hasForceFlag(seen.manifest) ? [MANIFEST] : []), ...linesOf(seen.forcingCopies)],
  };
  return { installed: [installed], unsupported: null };
}
