import type { X509Certificate } from 'node:crypto';
import { RequorumError } from '../../shared/errors';
import { KUBECONFIGS } from '../../shared/model/kubernetes';
import { lines, run, sh, type Script } from '../ssh/script';
import type { Shell } from '../ssh/types';
import { certificatesIn, printCertificates, printKubeconfigCertificates } from '../survey/certificates';

/** Reads files and kubeconfigs in one round trip. The result gives the first certificate in each. */
export async function readCertificates(
  shell: Shell,
  paths: readonly string[],
): Promise<(path: string) => X509Certificate> {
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

/** Prints the file with its first certificate replaced. A key or a chain in the same file stays as it is. */
export function withCertificate(path: string, certificate: X509Certificate, isKubeconfig: boolean): Script {
  const pem = certificate.toString();
  if (isKubeconfig) {
    const program = '!done && /^ *client-certificate-data:/ { sub(/:[^\\r]*/, ": " data); done = 1 } 1';
    return sh`awk -v data=${Buffer.from(pem).toString('base64')} ${program} ${path}`;
  }
  const rest = '!done && /-----BEGIN CERTIFICATE/ { old = 1 } !old; old && /-----END/ { old = 0; done = 1 }';
  return sh`{ printf %s ${pem}; awk ${rest} ${path}; }`;
}

/** Needs a FileKeeper's functions. The file keeps its owner and mode, and a link to it stays a link. */
export function putCertificate(path: string, certificate: X509Certificate): Script {
  return lines([
    sh`cp -pL ${path} "$incoming/file"`,
    sh`${withCertificate(path, certificate, KUBECONFIGS.includes(path))} >"$incoming/file"`,
    sh`put "$incoming/file" "$(readlink -m ${path})"`,
  ]);
}
