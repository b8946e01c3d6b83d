import type { X509Certificate } from 'node:crypto';
import { RequorumError } from '../../shared/errors';
import { KUBECONFIGS } from '../../shared/model';
import { lines, run, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { certificatesIn, printCertificates, printKubeconfigCertificates } from './read';

/** Reads files and kubeconfigs in one round trip. The result gives the first certificate in each. */
export async function readCertificates(shell: Shell, paths: string[]): Promise<(path: string) => X509Certificate> {
  const kubeconfigs = paths.filter((path) => KUBECONFIGS.includes(path));
  const files = paths.filter((path) => !kubeconfigs.includes(path));
  const script = lines([printCertificates(sh`${files}`), printKubeconfigCertificates(kubeconfigs)]);
  const found = certificatesIn(await run(shell, script));
  return (path) => {
    const first = found.find((one) => one.path === path);
    if (!first) throw new RequorumError('failed', `${path} no longer holds a certificate.`);
    return first.certificate;
  };
}

/** The line of standard input that `withCertificate` reads. */
export const asInput = (certificate: X509Certificate): string => `${btoa(certificate.toString())}\n`;

/** Prints the file with its first certificate replaced. A key or a chain in the same file stays as it is. */
export function withCertificate(path: string, isKubeconfig: boolean): Script {
  if (isKubeconfig) {
    const program = '!done && /^ *client-certificate-data:/ { sub(/:[^\\r]*/, ": " data); done = 1 } 1';
    return sh`{ read -r new; awk -v data="$new" ${program} ${path}; }`;
  }
  const rest = '!done && /-----BEGIN CERTIFICATE/ { old = 1 } !old; old && /-----END/ { old = 0; done = 1 }';
  return sh`{ read -r new; echo "$new" | base64 -d; awk ${rest} ${path}; }`;
}

/** The part of `putCertificate` that changes the file. */
export const replaceFile = (path: string): Script => sh`put "$incoming/file" "$(readlink -m ${path})"`;

/** Needs a FileKeeper's functions. The file keeps its owner and mode, and a link to it stays a link. */
export function putCertificate(path: string): Script {
  return lines([
    sh`cp -pL ${path} "$incoming/file"`,
    sh`${withCertificate(path, KUBECONFIGS.includes(path))} >"$incoming/file"`,
    replaceFile(path),
  ]);
}
