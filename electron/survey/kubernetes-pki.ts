import { KUBECONFIGS, KUBELET_CERTIFICATE, KUBERNETES_FOLDER } from '../../shared/model/kubernetes';
import type { ControlPlaneFacts } from '../../shared/model/kubernetes';
import { folderOf } from '../../shared/paths';
import { printManifest } from '../kubernetes/static-pods';
import { sh } from '../host/script';
import { printCertificates, printKubeconfigCertificates } from '../certificates/read';
import { linesOf } from '../host/sections';

/** Sets `$pki`. Under Kubespray "pki" is a link to "ssl". */
const FIND_PKI = sh`cd ${KUBERNETES_FOLDER}; for pki in pki ssl; do [ ! -d $pki ] || { cd -P $pki; break; }; done; pki=$PWD`;

const KUBELET = folderOf(KUBELET_CERTIFICATE);

export const PRINT_NODE_CERTIFICATES = sh`
  ${FIND_PKI}
  ${printCertificates(
    sh`"$pki"/*.crt "$pki"/etcd/ca.crt /etc/ssl/etcd/ssl/*.pem ${KUBELET}/kubelet-*-current.pem ${KUBELET}/kubelet.crt`,
  )}
  ${printKubeconfigCertificates(KUBECONFIGS)}`;

const ENCRYPTION_FLAG = String.raw`s/^[^#]*--encryption-provider-config=\([^"'[:space:]]*\).*/\1/p`;
const SECRET = String.raw`^[^#]*secret"?: *["']?[A-Za-z0-9+/=]{16,}`;

/** The keys stay on the host. Eight digits tell two keys apart, and say next to nothing about either. */
export const PRINT_KEY_DIGESTS = sh`
  digest() { tr -d ' \\r\\n' | sha256sum | cut -c 1-8; }
  ${FIND_PKI}
  [ ! -s sa.pub ] || echo "account $(digest <sa.pub)"
  file=$(${printManifest('kube-apiserver')} | sed -n ${ENCRYPTION_FLAG} | tail -n 1)
  [ -z "$file" ] || [ -r "$file" ] || exit 0
  echo "file $file"
  [ -z "$file" ] || tr ',' '\\n' <"$file" | grep -oE ${SECRET} | grep -oE '[A-Za-z0-9+/=]+$' |
    while read -r secret; do echo "secret $(printf %s "$secret" | digest)"; done`;

export function parseKeyDigests(output: string): ControlPlaneFacts['keys'] {
  const all = (kind: string): string[] =>
    linesOf(output).flatMap((line) => (line.split(' ')[0] === kind ? line.slice(kind.length + 1) : []));
  const [path] = all('file');
  return {
    serviceAccount: all('account')[0] ?? null,
    encryption: path === undefined ? null : { path: path || null, digests: all('secret') },
  };
}
