import { createHash, X509Certificate } from 'node:crypto';
import { canonicalAddress } from '../../shared/addresses';
import type { CertificateFacts } from '../../shared/model';
import { sh, type Script } from '../host';

/** A key in the same file never leaves the host. */
const ONLY_CERTIFICATES =
  '/-----BEGIN/ { on = /CERTIFICATE-----/; if (on) print "file " (name ? name : FILENAME) } on; /-----END/ { on = 0 }';

/** Prints the certificates in `files`, which may be patterns, and the names of the key files beside them. */
export function printCertificates(files: Script): Script {
  return sh`
    set --
    for file in ${files}; do
      [ ! -f "$file" ] || set -- "$@" "$file"
      for key in "\${file%.*}.key" "\${file%.*}-key.pem"; do [ ! -s "$key" ] || echo "key $key"; done
    done
    [ $# = 0 ] || awk ${ONLY_CERTIFICATES} "$@"`;
}

/** The same, for the client certificates inside kubeconfigs. */
export function printKubeconfigCertificates(paths: readonly string[]): Script {
  return sh`
    for file in ${paths}; do
      [ ! -f "$file" ] || sed -n 's/^ *client-certificate-data: *//p' "$file" | base64 -di |
        awk -v name="$file" ${ONLY_CERTIFICATES}
    done`;
}

export type CertificateFile = { path: string; certificate: X509Certificate };

export function certificatesIn(output: string): CertificateFile[] {
  return [...output.matchAll(/^file (.+)\n(-----BEGIN[^-]+-----[^-]+-----END CERTIFICATE-----)/gm)].flatMap(
    ([, path = '', pem = '']) => {
      try {
        return { path, certificate: new X509Certificate(pem) };
      } catch {
        return [];
      }
    },
  );
}

/** Each certificate is traced to a CA in the same output by its signature: names prove nothing. */
export function parseCertificates(output: string): CertificateFacts[] {
  const found = certificatesIn(output);
  const keys = new Set(output.match(/(?<=^key ).+/gm));
  const cas = found.flatMap(({ certificate }) => (certificate.ca ? certificate : []));
  return found.map(({ path, certificate }) => {
    const facts = describeCertificate(path, certificate);
    if (certificate.ca) {
      const stem = path.replace(/\.[^.]*$/, '');
      // The key beside a chain is that of its first certificate.
      const isFirst = found.find((one) => one.path === path)?.certificate.raw.equals(certificate.raw);
      const keyFile = [`${stem}.key`, `${stem}-key.pem`].find((file) => isFirst && keys.has(file));
      return { ...facts, keyDigest: keyDigestOf(certificate), keyFile };
    }
    const signer = cas.find((one) => one.subject === certificate.issuer && certificate.verify(one.publicKey));
    return { ...facts, signedBy: signer && keyDigestOf(signer) };
  });
}

/** Several checks can come across the same file. */
export function withoutRepeats(certificates: readonly CertificateFacts[]): CertificateFacts[] {
  const seen = new Map<string, CertificateFacts>();
  for (const one of certificates) {
    const id = one.path + one.fingerprint;
    if (!seen.get(id)?.signedBy) seen.set(id, one);
  }
  return [...seen.values()];
}

function keyDigestOf({ publicKey }: X509Certificate): string {
  return createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('hex');
}

export function describeCertificate(path: string, certificate: X509Certificate): CertificateFacts {
  const names = [...(certificate.subjectAltName ?? '').matchAll(/(?:^|, )(?:DNS|IP Address):([^,"]+)/g)];
  return {
    path,
    subject: (certificate.subject ?? '').replaceAll('\n', ', '),
    issuer: (certificate.issuer ?? '').replaceAll('\n', ', '),
    notBefore: new Date(certificate.validFrom).toISOString(),
    notAfter: new Date(certificate.validTo).toISOString(),
    names: [...new Set(names.map(([, name = '']) => canonicalAddress(name)))],
    isCa: certificate.ca,
    fingerprint: certificate.fingerprint256,
  };
}
