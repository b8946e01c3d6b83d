import { memberName, type CertificateRequest, type Instance } from '../../model';
import { fileNameOf, folderOf } from '../../paths';
import type { HostSetUp } from '../distribution';

// Each member has only its own certificates, at paths that may hold its name. The CA's key stays where it is.
const OWN_FILE = /(cert|key)-file$/;

function withName(text: string, donor: Instance, member: { host: string; name: string }): string {
  const names = new Map([
    [donor.host, member.host],
    [memberName(donor), member.name],
  ]);
  const spellings = [...names.keys()].sort((a, b) => b.length - a.length).map((name) => name.replace(/\W/g, '\\$&'));
  return text.replace(
    new RegExp(`(?<![a-z\\d])(${spellings.join('|')})(?![a-z\\d])`, 'g'),
    (old) => names.get(old) ?? old,
  );
}

export const renamePaths: HostSetUp['rename'] = (text, donor, member) => {
  const own = Object.entries(donor.settings).flatMap(([setting, path]) => (OWN_FILE.test(setting) ? path : []));
  return text.replace(/\/[^\s"',]+/g, (path) =>
    own.includes(path) ? `${folderOf(path)}/${withName(fileNameOf(path), donor, member)}` : path,
  );
};

export const ownCertificates: HostSetUp['certificates'] = (donor, { certificates, system }, member) => {
  const requests = new Map<string, CertificateRequest>();
  const names: string[] = [];
  const trusted = Object.entries(donor.settings).flatMap(([key, path]) => (key.endsWith('ca-file') ? path : []));
  const refuse = (why: string, remedy: string): { refusal: string } => ({
    refusal: `${why}, so no certificate can be issued for ${member.host}. ${remedy}, or remove the gone member without replacing it.`,
  });
  for (const [setting, path] of Object.entries(donor.settings).filter(([setting]) => setting.endsWith('cert-file'))) {
    const model = certificates.find((one) => one.path === path);
    const ca = certificates.find(({ keyDigest, keyFile }) => keyFile && keyDigest === model?.signedBy);
    const [certFile, keyFile] = [member.settings[setting], member.settings[setting.replace(/cert-file$/, 'key-file')]];
    if (!model || !ca?.keyFile || !certFile || !keyFile) {
      const remedy = "Put it beside the authority's certificate, as NAME.key or NAME-key.pem";
      return refuse(`No member has the key of the authority that signed ${path}`, remedy);
    }
    if (certFile === keyFile) return refuse(`${path} holds the key too`, 'Give the key a file of its own');
    if (!certificates.some((one) => trusted.includes(one.path) && one.keyDigest === ca.keyDigest)) {
      return refuse(
        `An intermediate authority signed ${path}`,
        `Add ${ca.path} to each trusted-ca-file and restart etcd`,
      );
    }
    // Peers may admit only one common name, so it changes only where it is the donor's own.
    const subject = /(?:^|, )CN=([^,/]+)/.exec(model.subject)?.[1] ?? memberName(donor);
    const commonName = withName(subject, donor, { host: member.host, name: memberName(member) });
    requests.set(certFile, {
      certFile,
      keyFile,
      commonName,
      signer: { host: donor.host, certFile: ca.path, keyFile: ca.keyFile },
    });
    names.push(...model.names);
  }
  const donors = [donor.host, memberName(donor), system?.hostname, ...(system?.addresses ?? [])];
  return {
    copied: [...new Set([...trusted, ...[...requests.values()].map(({ signer }) => signer.certFile)])],
    why: "It must trust the cluster's authority. That one's key is not copied.",
    requests: [...requests.values()],
    names: names.filter((name) => !donors.includes(name)),
    whyIssued: `A new address needs new certificates. Their keys are made here, and the authority on ${donor.host} signs them.`,
  };
};
