import { X509Certificate } from 'node:crypto';
import type { CertificateFacts, HostFacts } from '../../shared/model/facts';
import {
  DISCOVERY_FILE,
  KUBELET_CERTIFICATE,
  KUBELET_KUBECONFIG,
  KUBERNETES_FOLDER,
  type KubernetesFacts,
  type NodeSoftware,
} from '../../shared/model/kubernetes';
import { PRINT_NODE_CERTIFICATES } from '../certificates/survey';
import { printManifest } from '../layouts/static-pod-shell';
import { sh } from '../ssh/script';
import type { Shell } from '../ssh/types';
import { parseCertificates } from '../survey/certificates';
import { linesOf, onlyIf, readSections, type Look } from '../survey/sections';
import { JOIN_FILES, parseFiles, parseHolders, PRINT_HOLDERS } from './files';
import { CONTROL_PLANE_SECTIONS, readControlPlane } from './survey-control-plane';

const DISCOVERY_PATH = sh`sed -n ${String.raw`s/^ *kubeConfigPath: *["']*\([^"'[:space:]]*\).*/\1/p`}`;

const SECTIONS = {
  software: sh`
    for program in kubelet kubeadm; do ! command -v $program >/dev/null || echo $program; done
    for socket in /run/containerd/containerd.sock /run/crio/crio.sock /run/cri-dockerd.sock; do [ ! -S $socket ] || echo runtime; done`,
  kubeadm: sh`[ -s ${KUBELET_KUBECONFIG} ] || kubeadm version -o short`,
  hostsLine: sh`
    read -r name </proc/sys/kernel/hostname
    awk -v name="$name" '{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) if ($i == name) { $1 = $1; print NR, $0; exit } }' /etc/hosts`,
  ...onlyIf(sh`[ -d ${KUBERNETES_FOLDER} ]`, {
    manifest: printManifest('kube-apiserver'),
    // The Node's name is the one in the kubelet's certificate.
    identity: sh`
    [ -s ${KUBELET_KUBECONFIG} ] || exit 0
    uname -n
    { sed -n 's/^ *client-certificate-data: *//p' ${KUBELET_KUBECONFIG} | base64 -d; cat ${KUBELET_CERTIFICATE}; } |
      sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'`,
    kubelet: sh`[ ! -s ${KUBELET_KUBECONFIG} ] || systemctl is-active kubelet`,
    holders: PRINT_HOLDERS,
    joinFiles: sh`for file in ${JOIN_FILES}; do [ ! -f "$file" ] || { printf '\\034%s\\n' "$file"; ${DISCOVERY_PATH} "$file"; }; done`,
    discovery: sh`grep -lsE '^ *"?server"?: ' ${DISCOVERY_FILE} $(cat ${JOIN_FILES} | ${DISCOVERY_PATH})`,
    certificates: PRINT_NODE_CERTIFICATES,
  }),
  ...CONTROL_PLANE_SECTIONS,
};

type NodeSections = Record<keyof typeof SECTIONS, string>;

interface NodeReading {
  /** Asks the API server. That is given up once `hasQuorum` says no, since it would only hang. */
  complete(
    look: Look,
    hasQuorum: Promise<boolean>,
  ): Promise<Pick<HostFacts, 'kubernetes' | 'nodeSoftware'> & { certificates: CertificateFacts[] }>;
}

/** Reads the Kubernetes side of a host in one round trip, and one more where it has an API server. */
export async function readNode(shell: Shell): Promise<NodeReading> {
  const seen = await readSections(shell, SECTIONS);
  return {
    async complete(look, hasQuorum) {
      const nodeSoftware = parseSoftware(seen);
      if (!seen.manifest && !seen.identity) return { kubernetes: null, nodeSoftware, certificates: [] };
      const node = parseNode(seen);
      const certificates = parseCertificates(seen.certificates);
      const server = seen.manifest
        ? await look('the control plane', null, () => readControlPlane(shell, seen, certificates, look, hasQuorum))
        : null;
      const kubernetes = { ...node, apiServerReady: server?.ready ?? null, controlPlane: server?.facts ?? null };
      return { kubernetes, nodeSoftware, certificates };
    },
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
      discoveryFile: localPath(named.trim()),
    })),
    usableDiscoveryFiles: linesOf(seen.discovery),
  };
}

/** A discovery file may also be a URL. */
function localPath(named: string): string | null {
  return named.startsWith('/') ? named : null;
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
