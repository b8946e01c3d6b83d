import { X509Certificate } from 'node:crypto';
import type { CertificateFacts } from '../../shared/model/facts';
import { sh, type Script } from '../ssh/script';

/** Prints the certificates in `files`, which may be patterns. A key in the same file never leaves the host. */
export function printCertificates(files: Script): Script {
  return sh`
    set --; for file in ${files}; do [ ! -f "$file" ] || set -- "$@" "$file"; done
    [ $# = 0 ] || awk '/-----BEGIN CERTIFICATE/ { on = 1; print "file " FILENAME } on; /-----END/ { on = 0 }' "$@"`;
}

export function parseCertificates(output: string): CertificateFacts[] {
  return [...output.matchAll(/^file (.+)\n(-----BEGIN[^]+?-----END CERTIFICATE-----)/gm)].flatMap(
    ([, path = '', pem = '']) => {
      try {
        return describeCertificate(path, new X509Certificate(pem));
      } catch {
        return [];
      }
    },
  );
}

export function describeCertificate(path: string, certificate: X509Certificate): CertificateFacts {
  const names = [...(certificate.subjectAltName ?? '').matchAll(/(?:^|, )(?:DNS|IP Address):([^,"]+)/g)];
  return {
    path,
    subject: (certificate.subject ?? '').replaceAll('\n', ', '),
    issuer: (certificate.issuer ?? '').replaceAll('\n', ', '),
    notBefore: new Date(certificate.validFrom).toISOString(),
    notAfter: new Date(certificate.validTo).toISOString(),
    names: [...new Set(names.map(([, name = '']) => (name.includes(':') ? shortIpv6(name) : name)))],
    isAuthority: certificate.ca,
    fingerprint: certificate.fingerprint256,
  };
}

function shortIpv6(address: string): string {
  return new URL(`https://[${address}]`).hostname.slice(1, -1);
}
