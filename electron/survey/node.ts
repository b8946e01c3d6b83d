import { X509Certificate } from 'node:crypto';
import {
  ADMIN_KUBECONFIG,
  DISCOVERY_FILE,
  KUBEADM_FILE,
  KUBELET_CERTIFICATE,
  KUBELET_KUBECONFIG,
  KUBERNETES_FOLDER,
  type HostFacts,
  type KubernetesFacts,
  type NodeSoftware,
} from '../../shared/model';
import { parseCertificates } from '../certificates/read';
import {
  checkSections,
  EXISTS,
  linesOf,
  onlyIf,
  parseFiles,
  printFile,
  SEND_AS,
  sh,
  trySections,
  wholeText,
  type Check,
} from '../host';
import { JOIN_FILES, parseHolders, PRINT_HOLDERS } from '../kubernetes/files';
import { HELD, manifestOf } from '../kubernetes/static-pods';
import type { Shell } from '../ssh/types';
import { CONTROL_PLANE_SECTIONS, readControlPlane } from './control-plane';
import { PRINT_NODE_CERTIFICATES } from './kubernetes-pki';

const DISCOVERY_PATH = sh`sed -n ${String.raw`s/^ *kubeConfigPath: *["']*\([^"'[:space:]]*\).*/\1/p`}`;

const SECTIONS = {
  software: sh`
    for program in kubelet kubeadm; do ! command -v $program >/dev/null || echo $program; done
    for socket in /run/containerd/containerd.sock /run/crio/crio.sock /run/cri-dockerd.sock; do [ ! -S $socket ] || echo runtime; done`,
  kubeadm: sh`[ -s ${KUBELET_KUBECONFIG} ] || ! command -v kubeadm >/dev/null || kubeadm version -o short`,
  hostsLine: sh`
    read -r name </proc/sys/kernel/hostname
    [ ! -e /etc/hosts ] || awk -v name="$name" '{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) if ($i == name) { $1 = $1; print NR, $0; exit } }' /etc/hosts`,
  ...onlyIf(sh`[ -d ${KUBERNETES_FOLDER} ] || [ -L ${KUBERNETES_FOLDER} ]`, {
    manifest: printFile(manifestOf('kube-apiserver'), `${HELD}/kube-apiserver.yaml`),
    // The Node's name is the one in the kubelet's certificate.
    identity: sh`
    ${EXISTS} ${KUBELET_KUBECONFIG} && [ -s ${KUBELET_KUBECONFIG} ] || exit 0
    uname -n
    { sed -n 's/^ *client-certificate-data: *//p' ${KUBELET_KUBECONFIG} | base64 -d 2>/dev/null; [ ! -e ${KUBELET_CERTIFICATE} ] || cat ${KUBELET_CERTIFICATE}; } |
      sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'`,
    kubelet: sh`[ ! -s ${KUBELET_KUBECONFIG} ] || systemctl is-active kubelet || true`,
    holders: PRINT_HOLDERS,
    joinFiles: sh`for file in ${JOIN_FILES}; do [ ! -f "$file" ] || ${DISCOVERY_PATH} "$file" | ${SEND_AS} "$file"; done`,
    discovery: sh`grep -lsE '^ *"?server"?: ' ${DISCOVERY_FILE} $(cat ${JOIN_FILES} 2>/dev/null | ${DISCOVERY_PATH}) || true`,
    certificates: PRINT_NODE_CERTIFICATES,
  }),
  ...CONTROL_PLANE_SECTIONS,
};

/** The sections whose failure leaves a gap. Without the others, a node would pass for a blank host. */
const SUBJECTS = {
  kubeadm: "kubeadm's version",
  hostsLine: '/etc/hosts',
  kubelet: 'whether the kubelet runs',
  holders: "the addresses in Kubernetes's files",
  joinFiles: "kubeadm's join files",
  discovery: 'the discovery file',
  certificates: "Kubernetes's certificates",
  admin: ADMIN_KUBECONFIG,
  kubeadmFile: KUBEADM_FILE,
  running: "which of the control plane's pods run",
  held: 'whether the API server is held',
  keys: "the control plane's keys",
};

type NodeSections = Record<keyof typeof SECTIONS, string>;

type NodeFacts = Pick<HostFacts, 'kubernetes' | 'nodeSoftware' | 'certificates'>;

/** Asks the API server. That is given up once `hasQuorum` says no, since it would only hang. */
type Complete = (check: Check, hasQuorum: Promise<boolean>) => Promise<NodeFacts>;

/** Reads the Kubernetes side of a host in one round trip, and one more where it has an API server. */
export async function readNode(shell: Shell): Promise<Complete> {
  const sections = await trySections(shell, SECTIONS);
  const { software, manifest, identity } = sections;
  const installed = { software: wholeText(software), manifest: wholeText(manifest), identity: wholeText(identity) };
  return async (check, hasQuorum) => {
    const seen = { ...installed, ...(await checkSections(check, sections, SUBJECTS)) };
    const nodeSoftware = parseSoftware(seen);
    if (!seen.manifest && !seen.identity) return { kubernetes: null, nodeSoftware, certificates: [] };
    const node = parseNode(seen);
    const certificates = parseCertificates(seen.certificates);
    const server = seen.manifest
      ? await check('the control plane', null, () => readControlPlane(shell, seen, certificates, check, hasQuorum))
      : null;
    const kubernetes = { ...node, apiServerReady: server && server.complaint === null, controlPlane: server };
    return { kubernetes, nodeSoftware, certificates };
  };
}

function parseNode(seen: NodeSections): Omit<KubernetesFacts, 'apiServerReady' | 'controlPlane'> {
  return {
    isControlPlane: seen.manifest !== '',
    nodeName: seen.identity ? nodeNameIn(seen.identity) : null,
    kubeletRuns: seen.kubelet === 'active',
    holders: parseHolders(seen.holders),
    joinFiles: [...parseFiles(seen.joinFiles)].map(([path, named]) => ({
      path,
      // It may also be a URL.
      discoveryFile: named.trim().startsWith('/') ? named.trim() : null,
    })),
    usableDiscoveryFiles: linesOf(seen.discovery),
  };
}

function nodeNameIn(identity: string): string {
  const hostname = (identity.split('\n', 1)[0] ?? '').toLowerCase();
  try {
    return /^CN=system:node:(.+)$/m.exec(new X509Certificate(identity).subject)?.[1] ?? hostname;
  } catch {
    return hostname;
  }
}

function parseSoftware({ software, kubeadm, hostsLine }: NodeSections): NodeSoftware {
  const needed = { runtime: 'a running container runtime', kubelet: 'the kubelet', kubeadm: 'kubeadm' } as const;
  const [, number, text] = /^(\d+) (.+)/.exec(hostsLine) ?? [];
  return {
    kubeadm: /^v\S+/.exec(kubeadm)?.[0] ?? null,
    missing: Object.entries(needed).flatMap(([part, words]) => (linesOf(software).includes(part) ? [] : words)),
    hostsLine: text ? { number: Number(number), text } : null,
  };
}
