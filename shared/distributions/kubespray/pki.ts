import type { CertificateRequest, Instance } from '../../model';
import { fileNameOf, folderOf } from '../../paths';
import type { HostSetUp } from '../distribution';

// Kubespray gives each host three certificates, named as the inventory named the host at install time: member-HOST.pem.
const KINDS = ['member', 'admin', 'node'] as const;

/** The host that a certificate of one of these kinds is named after. */
export function hostInFileName(path: string | undefined, ...kinds: (typeof KINDS)[number][]): string | undefined {
  const [, kind, host] = /^(\w+)-(.+)(?<!-key)\.pem$/.exec(fileNameOf(path ?? '')) ?? [];
  return kinds.some((wanted) => wanted === kind) ? host : undefined;
}

function certificatesOf(host: string, { settings }: Instance): Omit<CertificateRequest, 'signer'>[] {
  const folder = folderOf(settings['cert-file'] ?? '');
  return KINDS.map((kind) => ({
    certFile: `${folder}/${kind}-${host}.pem`,
    keyFile: `${folder}/${kind}-${host}-key.pem`,
    commonName: `etcd-${kind}-${host.split('.')[0]}`,
  }));
}

export function certificatePaths(host: string, member: Instance): string[] {
  return certificatesOf(host, member).flatMap(({ certFile, keyFile }) => [certFile, keyFile]);
}

export const renameCertificates: HostSetUp['rename'] = (text, { settings }, { host }) => {
  const donor = hostInFileName(settings['cert-file'], 'member');
  return text.replace(/(?<=\/(?:member|admin)-)[^/\s]+?(?=(?:-key)?\.pem)/g, (name) => (name === donor ? host : name));
};

export const newCertificates: HostSetUp['certificates'] = (donor, facts, { host }, gone) => {
  const ca = donor.settings['trusted-ca-file'] ?? '';
  const files = facts.etcd.find(({ cluster }) => cluster === donor.cluster)?.certificateFiles ?? [];
  if (!hostInFileName(donor.settings['cert-file'], 'member') || !files.includes('ca-key.pem')) {
    const refusal =
      `No member has Kubespray's certificate layout with ca-key.pem beside ${ca || 'its certificate'}, so none ` +
      `can be issued for ${host}. Put the authority's key back, or remove the gone member without replacing it.`;
    return { refusal };
  }
  const superseded = [...gone, host].flatMap((name) => certificatePaths(name, donor));
  const signer = { host, certFile: ca, keyFile: ca.replace(/\.pem$/, '-key.pem') };
  return {
    copied: files.map((name) => `${folderOf(ca)}/${name}`).filter((path) => !superseded.includes(path)),
    why: "In Kubespray's layout every member holds the authority and all certificates.",
    requests: certificatesOf(host, donor).map((request) => ({ ...request, signer })),
    names: facts.certificates.find(({ path }) => path === donor.settings['cert-file'])?.names ?? [],
    whyIssued: 'A new address needs new certificates. The existing authority signs them, on this host.',
  };
};
