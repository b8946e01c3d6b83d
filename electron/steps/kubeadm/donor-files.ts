import { RequorumError } from '../../../shared/errors';
import { onHost, parseManifest, type Manifest } from '../../../shared/formats/pod-manifest';
import { COMPONENTS, KUBERNETES_FOLDER, MANIFESTS, type ApiServer } from '../../../shared/model';
import { fileNameOf, folderOf } from '../../../shared/paths';
import { listOf } from '../../../shared/words';
import { linesOf, printFile, readWholeSections, run, sh } from '../../host';
import { manifestOf, printManifest } from '../../kubernetes/static-pods';
import type { Scope } from '../work';

export const PATCHES = `${KUBERNETES_FOLDER}/patches`;
const PKI = `${KUBERNETES_FOLDER}/pki`;
const MAX_FILES = 2000;

/** Mounted folders that belong to the operating system, or that a component writes. */
const NOT_WHOLE =
  /^\/(etc\/(ssl\/certs|ssl$|pki|ca-certificates)|usr\/(share|local\/share|libexec)\/|var\/(log|run)\b|run\b|dev\b)/;
/** What kubeadm makes for each host, or is the donor's alone. */
const PER_HOST = [
  /^\/etc\/kubernetes\/(manifests\/|held-manifests\/|tmp\/|kubelet[.-][\w.]+$|kubeadm-[\w.-]+$)/,
  /^\/etc\/kubernetes\/((super-)?admin|bootstrap-kubelet|controller-manager|scheduler)\.conf$/,
  /\/(apiserver|apiserver-kubelet-client|front-proxy-client)\.(crt|key)$/,
  /\.log(\.\w+)*$/,
];
const PER_STACKED_HOST = /\/(apiserver-etcd-client|etcd\/(server|peer|healthcheck-client))\.(crt|key)$/;

/** The places on the donor whose files a replacement needs: all that the manifests mount, or name in a flag. */
export function pathsToCopy(manifests: Manifest[], certificatesDir: string): string[] {
  const flagged = manifests.flatMap((manifest) =>
    [...manifest.flags].flatMap(([flag, value]) =>
      /(file|config|key|certificate|authority)$/.test(flag) ? (onHost(manifest, value) ?? []) : [],
    ),
  );
  // Kubespray's etcd folder holds every member's key and the CA's. Only the client's files are needed.
  const etcdFolders = manifests.map((manifest) =>
    folderOf(onHost(manifest, manifest.flags.get('etcd-cafile') ?? '') ?? ''),
  );
  const mounted = manifests
    .flatMap(({ mounts }) => mounts.map(({ hostPath }) => hostPath))
    .filter((path) => !NOT_WHOLE.test(path) && !etcdFolders.includes(path));
  return [...new Set([certificatesDir, ...mounted, ...flagged, PATCHES])];
}

export function isShared(path: string, isStacked: boolean): boolean {
  return !PER_HOST.some((pattern) => pattern.test(path)) && !(isStacked && PER_STACKED_HOST.test(path));
}

export interface DonorFiles {
  paths: string[];
  /** Where the donor's pki link leads, as under Kubespray. */
  pkiLink: string;
  pinsNodeIp: boolean;
  /** Static pods that kubeadm does not make, such as kube-vip. */
  otherManifests: string[];
}

/** Lists what is to be carried. `named` are the files that kubeadm's configuration names. */
export async function listDonorFiles(
  scope: Scope,
  donor: ApiServer,
  named: string[],
  isStacked: boolean,
): Promise<DonorFiles> {
  const shell = scope.shell(donor.host);
  const texts = await Promise.all(COMPONENTS.map((name) => run(shell, printManifest(name))));
  const manifests = COMPONENTS.map((name, index) => parseManifest(texts[index] ?? '', manifestOf(name)));
  const seen = await readWholeSections(shell, {
    files: sh`
      for place in ${[...pathsToCopy(manifests, donor.certificatesDir), ...named]}; do
        [ ! -e "$place" ] || find -L "$place" -type f ! -path '*/.*'
      done`,
    link: sh`[ ! -L ${PKI} ] || readlink ${PKI}`,
    nodeIp: sh`${printFile('/var/lib/kubelet/kubeadm-flags.env')} | grep -o -e --node-ip || true`,
    manifests: sh`ls ${MANIFESTS}`,
  });
  const paths = [...new Set(linesOf(seen.files))].filter((path) => isShared(path, isStacked));
  const needed = ['ca.key', 'sa.key', 'front-proxy-ca.key', ...(isStacked ? ['etcd/ca.key'] : [])];
  const missing = [...needed.map((name) => `${donor.certificatesDir}/${name}`), ...named].filter(
    (path) => !paths.includes(path),
  );
  if (missing.length > 0) {
    const advice = 'Put that back, then resume.';
    throw new RequorumError('failed', `${donor.host} lacks ${listOf(missing)}, which a join needs.`, advice);
  }
  if (paths.length > MAX_FILES) {
    const advice = 'Move what the control plane does not need out of the folders that it mounts, then resume.';
    throw new RequorumError('failed', `The manifests on ${donor.host} mount more than ${MAX_FILES} files.`, advice);
  }
  const own = [...COMPONENTS, 'etcd'].map((name) => fileNameOf(manifestOf(name)));
  const otherManifests = linesOf(seen.manifests).filter((name) => !own.includes(name));
  return { paths, pkiLink: seen.link, pinsNodeIp: seen.nodeIp !== '', otherManifests };
}

export const LINK_PKI = sh`[ -z "$link" ] || [ -L ${PKI} ] || { [ ! -d ${PKI} ] || rmdir ${PKI}; ln -s "$link" ${PKI}; }`;
