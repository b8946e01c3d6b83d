import { addressIn, canonicalAddress, isLoopback, isWildcard, withAddress } from '../../addresses';
import { hostInFileName } from '../../distributions/kubespray/pki';
import {
  ADMIN_KUBECONFIG,
  KUBELET_CERTIFICATE,
  KUBELET_KUBECONFIG,
  KUBERNETES_FOLDER,
  ROOT_KUBECONFIG,
  urlsOf,
  type CertificateFacts,
  type Component,
  type EtcdFacts,
  type HostFacts,
  type Listener,
  type Observation,
  type Signer,
} from '../../model';
import { fileNameOf } from '../../paths';
import { clusterOffset, DAY_MS, isCore, validityOf, WARNING_DAYS, type Validity } from '../clock';
import { allMembers, hostsOf, nameInCertificate } from '../etcd';
import { storedIn } from '../kubernetes/nodes';
import { movedMembers, movedSettings, type MovedMember } from '../moved-members';

/** Who presents a certificate. The cluster runs without a `tool`'s. */
export type Role = 'etcd' | Component | 'kubelet' | 'admin' | 'tool';

/** A certificate that something on its host presents. Copies and leftovers are listed, but are not in use. */
export interface UsedCertificate {
  host: string;
  isCore: boolean;
  role: Role;
  certificate: CertificateFacts;
  /** The one on the same host that signed it. */
  ca: CertificateFacts | undefined;
  /** The cluster's time when it was read. */
  now: number;
  validity: Validity;
  caValidity: Validity;
  missingNames: string[];
  listeners: Listener[];
  signer: Signer | undefined;
}

/** A port that presents a certificate, and the names that its clients ask for. */
type Service = Listener & { names: string[] };

const CONTROL_PLANE_FILES = new Map<string, Role>([
  ['apiserver.crt', 'kube-apiserver'],
  ['apiserver-kubelet-client.crt', 'kube-apiserver'],
  ['front-proxy-client.crt', 'kube-apiserver'],
  ['healthcheck-client.crt', 'tool'],
  [`${KUBERNETES_FOLDER}/controller-manager.conf`, 'kube-controller-manager'],
  [`${KUBERNETES_FOLDER}/scheduler.conf`, 'kube-scheduler'],
  [ADMIN_KUBECONFIG, 'admin'],
  [`${KUBERNETES_FOLDER}/super-admin.conf`, 'tool'],
]);

/** Judged by the cluster's clock, since the operator's may be the wrong one. */
export function certificatesInUse(observation: Observation): UsedCertificate[] {
  const offset = clusterOffset(observation);
  const moves = movedMembers(observation);
  const signers = observation.hosts.filter(isCore);
  const members = new Set(hostsOf(allMembers(observation)));
  const stored = storedIn(observation);
  const nodes = stored && new Set(stored.nodes.map(({ name }) => name));

  return observation.hosts.flatMap((seen) => {
    const nodeName = seen.kubernetes?.nodeName;
    // What a host has left over from its time in the cluster is of no use.
    const host = {
      ...seen,
      etcd: members.has(seen.name) ? seen.etcd : [],
      kubernetes: nodeName && (nodes?.has(nodeName) ?? true) ? seen.kubernetes : null,
    };
    const now = Date.parse(host.observedAt) + offset;
    const etcdPorts = host.etcd.flatMap((etcd) => etcdServices(host, etcd, moves));
    const services = [...etcdPorts, ...apiService(observation, host)];
    return leavesOf(host).flatMap((certificate): UsedCertificate | [] => {
      const role = roleOf(host, certificate);
      if (!role) return [];
      const [ca] = casFor(host, certificate);
      const served = services.filter(({ path }) => path === certificate.path);
      const needed = new Set(served.flatMap(({ names }) => names));
      return {
        host: host.name,
        isCore: isCore(host),
        role,
        certificate,
        ca,
        now,
        validity: validityOf(certificate, now, warningFor(certificate)),
        caValidity: ca ? validityOf(ca, now) : 'valid',
        missingNames: [...needed].filter((name) => !covers(certificate.names, name)),
        listeners: served.map(({ url, path }) => ({ url, path })),
        signer: ca && signerFor([...(isCore(host) ? [host] : []), ...signers], certificate),
      };
    });
  });
}

export function isInvalid({ validity, caValidity }: UsedCertificate): boolean {
  return validity === 'invalid' || caValidity === 'invalid';
}

export function covers(names: readonly string[], name: string): boolean {
  const spellings = [canonicalAddress(name), name.toLowerCase().replace(/^[^.]+/, '*')];
  return names.some((one) => spellings.includes(one.toLowerCase()));
}

/** The first certificate of each file. The rest of a file is its chain. */
function leavesOf({ certificates }: HostFacts): CertificateFacts[] {
  const first = new Map([...certificates].reverse().map((one) => [one.path, one]));
  return certificates.filter((one) => first.get(one.path) === one && !one.isCa);
}

function roleOf(host: HostFacts, { path, subject, signedBy }: CertificateFacts): Role | undefined {
  const { etcd, kubernetes } = host;
  if (etcd.some(({ settings }) => [settings['cert-file'], settings['peer-cert-file']].includes(path))) return 'etcd';
  // A worker gets only a node's certificates signed again, whatever else it holds.
  if (kubernetes && [KUBELET_KUBECONFIG, KUBELET_CERTIFICATE].includes(path)) {
    return /(^|, )CN=system:node:/.test(subject) ? 'kubelet' : undefined;
  }
  const name = fileNameOf(path);
  if (kubernetes?.isControlPlane) {
    if (kubernetes.controlPlane?.etcdClientFiles.some((file) => fileNameOf(file) === name)) return 'kube-apiserver';
    // Root's kubeconfig may be for other clusters too.
    const isOnlyUser = host.certificates.filter((one) => one.path === path).length === 1;
    if (path === ROOT_KUBECONFIG) return signedBy && isOnlyUser ? 'tool' : undefined;
    const role = CONTROL_PLANE_FILES.get(path) ?? CONTROL_PLANE_FILES.get(name);
    if (role) return role;
  }
  const owner = hostInFileName(path, 'admin', 'node');
  const isOwn = owner !== undefined && [host.name, nameInCertificate(host)].includes(owner);
  return isOwn && (isCore(host) || (kubernetes && subject.startsWith('CN=etcd-node-'))) ? 'tool' : undefined;
}

/** A kubelet replaces its own certificate by the time that a tenth of its life is left, however short that is. */
function warningFor({ path, notBefore, notAfter }: CertificateFacts): number {
  const tenth = path === KUBELET_CERTIFICATE ? (Date.parse(notAfter) - Date.parse(notBefore)) / 10 : Infinity;
  return Math.min(tenth, WARNING_DAYS * DAY_MS);
}

/** The longest-lived first: a CA that was extended keeps its key. */
function casFor({ certificates }: HostFacts, { signedBy }: CertificateFacts): CertificateFacts[] {
  return certificates
    .filter(({ isCa, keyDigest }) => isCa && signedBy !== undefined && keyDigest === signedBy)
    .sort((a, b) => b.notAfter.localeCompare(a.notAfter));
}

function signerFor(hosts: readonly HostFacts[], certificate: CertificateFacts): Signer | undefined {
  for (const host of hosts) {
    const ca = casFor(host, certificate).find(({ keyFile }) => keyFile);
    if (ca?.keyFile) return { host: host.name, certFile: ca.path, keyFile: ca.keyFile };
  }
  return undefined;
}

function etcdServices({ name }: HostFacts, etcd: EtcdFacts, moves: readonly MovedMember[]): Service[] {
  const move = moves.find(({ host, cluster, obstacle }) => host === name && cluster === etcd.cluster && !obstacle);
  const settings = { ...etcd.settings, ...(move?.to ? movedSettings(etcd.settings, move.from, move.to) : {}) };
  const secure = (setting: string): string[] =>
    urlsOf({ settings }, setting)
      .filter((url) => url.startsWith('https:'))
      .map((url) => (isWildcard(addressIn(url)) ? withAddress(url, '127.0.0.1') : url));
  const service = (file: string, listen: string, asked: string[]): Service[] => {
    const [path, url] = [settings[file], secure(listen)[0]];
    return path && url ? [{ path, url, names: asked.map(addressIn) }] : [];
  };
  // Requorum asks on loopback where the member listens there.
  const local = secure('listen-client-urls').find((url) => isLoopback(addressIn(url)));
  return [
    ...service('cert-file', 'listen-client-urls', [...secure('advertise-client-urls'), ...(local ? [local] : [])]),
    ...service('peer-cert-file', 'listen-peer-urls', secure('initial-advertise-peer-urls')),
  ];
}

function apiService({ hosts, inventory }: Observation, host: HostFacts): Service[] {
  const server = host.kubernetes?.controlPlane;
  const path = host.certificates.find((one) => one.path.endsWith('/apiserver.crt'))?.path;
  if (!server || !path) return [];
  const { url, endpoint } = server;
  const aliases = endpoint ? [endpoint.address, ...endpoint.resolvesTo] : [];
  const others = [
    ...hosts.flatMap(({ name, system }) => (name === host.name ? [] : (system?.addresses ?? []))),
    ...inventory.hosts.flatMap((one) =>
      one.name === host.name ? [] : [one.address, one.bindAddress, one.accessAddress],
    ),
  ];
  // An endpoint that is another host's own address never leads here.
  const leadsHere = endpoint?.answers && !aliases.some((alias) => !isLoopback(alias) && others.includes(alias));
  return [{ path, url, names: [addressIn(url), ...(leadsHere ? [endpoint.address] : [])] }];
}
