import { MANIFESTS } from '../../shared/model/kubernetes';
import { fileNameOf } from '../../shared/paths';
import { sh } from '../ssh/script';
import { linesOf, onlyIf, readSections } from '../survey/sections';
import { settingOf } from './env-file';
import { hasForceFlag } from './force-flag';
import { knownSettings, type Detected, type Detector } from './layout';
import { onHost, parseManifest } from './static-pod-manifest';
import { copiesOf, isParked, manifestOf, pidsOf, printManifest } from './static-pod-shell';

const MANIFEST = manifestOf('etcd');

/** Prints the name of any other way to run a control plane's etcd. A workload's etcd is not on the host's network. */
const OTHER_LAYOUTS = sh`
  [ ! -d /var/lib/rancher/k3s/server/tls ] || echo k3s
  [ ! -d /var/lib/rancher/rke2/server/tls ] || echo RKE2
  [ ! -d /var/lib/k0s/pki/etcd ] || echo k0s
  [ ! -d /var/snap/microk8s/current/certs ] || echo MicroK8s
  [ ! -e ${MANIFESTS}/etcd-pod.yaml ] || echo OpenShift
  set -- ${MANIFESTS}/etcd*.manifest; [ ! -e "$1" ] || echo kOps
  [ ! -S /var/run/docker.sock ] || ! timeout 3 docker ps -a --filter network=host --format '{{.Names}}' |
    grep -qE '^etcd[0-9]*$' || echo 'etcd in Docker'`;

const MENTIONS_ETCD = sh`[ -e ${MANIFEST} ] || ${isParked('etcd')} || { [ -d ${MANIFESTS} ] && grep -qs etcd ${MANIFESTS}/*; }`;

export const detectStaticPod: Detector = async (shell) =>
  parseStaticPod(
    await readSections(shell, {
      ...onlyIf(MENTIONS_ETCD, {
        manifest: printManifest('etcd'),
        state: sh`
        ! ${isParked('etcd')} || { echo held; exit; }
        [ ! -e ${MANIFEST} ] || ! systemctl -q is-active kubelet || echo supervised`,
        pids: pidsOf('etcd'),
        // With no manifest in its usual place, an etcd pod of any name counts.
        copies: sh`${copiesOf('etcd')}; grep -lsE '^ +component: "?etcd"?$' ${MANIFESTS}/* || true`,
        forcingCopies: sh`${copiesOf('etcd')} | xargs -rd '\\n' grep -lE '^ *- .?--force-new-cluster'`,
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
