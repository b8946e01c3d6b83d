import { KUBECONFIGS, KUBELET_CERTIFICATE, KUBERNETES_FOLDER, type ControlPlaneFacts } from '../../shared/model';
import { folderOf } from '../../shared/paths';
import { printCertificates, printKubeconfigCertificates } from '../certificates/read';
import { linesOf, sh, shellFunction } from '../host';
import { printManifest } from '../kubernetes/static-pods';

/** Sets `$pki`. Under Kubespray "pki" is a link to "ssl". */
const FIND_PKI = sh`cd ${KUBERNETES_FOLDER} || exit; for pki in pki ssl; do [ ! -d $pki ] || { cd -P $pki || exit; break; }; done; pki=$PWD`;

const KUBELET = folderOf(KUBELET_CERTIFICATE);

export const PRINT_NODE_CERTIFICATES = sh`
  ${FIND_PKI}
  ${printCertificates(
    sh`"$pki"/*.crt "$pki"/etcd/ca.crt /etc/ssl/etcd/ssl/*.pem ${KUBELET}/kubelet-*-current.pem ${KUBELET}/kubelet.crt`,
  )}
  ${printKubeconfigCertificates(KUBECONFIGS)}`;

export const PRINT_KEY_DIGESTS = sh`
  ${FIND_PKI}
  ${printManifest('kube-apiserver')} | ${shellFunction('keys.sh', 'key_digests')}`;

export function parseKeyDigests(output: string): ControlPlaneFacts['keys'] {
  const all = (kind: string): string[] =>
    linesOf(output).flatMap((line) => (line.split(' ')[0] === kind ? line.slice(kind.length + 1) : []));
  const [path] = all('file');
  return {
    serviceAccount: all('account')[0] ?? null,
    encryption: path === undefined ? null : { path: path || null, digests: all('secret') },
  };
}
