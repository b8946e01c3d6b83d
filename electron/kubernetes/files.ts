import {
  DISCOVERY_FILE,
  KUBEADM_FILE,
  KUBECONFIGS,
  KUBERNETES_FOLDER,
  MANIFESTS,
  type AddressHolder,
} from '../../shared/model';
import { toHolder } from '../../shared/queries/kubernetes/addresses';
import { parseFiles, SEND_AS, sh } from '../host';
import { manifestOf, printManifest } from './static-pods';

export const JOIN_FILES = ['kubeadm-client.conf', 'kubeadm-controlplane.yaml'].map(
  (name) => `${KUBERNETES_FOLDER}/${name}`,
);

/** The proxy that Kubespray runs on a worker, by its container. */
export const PROXIES = [
  { container: 'nginx-proxy', file: '/etc/nginx/nginx.conf' },
  { container: 'haproxy', file: '/etc/haproxy/haproxy.cfg' },
];

/** Prints each file's lines that may hold an address. A proxy's file counts only where its static pod is. */
export const PRINT_HOLDERS = sh`
  lines_of() { grep -aE 'server|Endpoint|://' | ${SEND_AS} "$1"; }
  for file in ${[...KUBECONFIGS, DISCOVERY_FILE, KUBEADM_FILE, ...JOIN_FILES]}; do [ ! -f "$file" ] || lines_of "$file" <"$file"; done
  ${printManifest('kube-apiserver')} | lines_of ${manifestOf('kube-apiserver')}
  proxy() { if [ -f "$2" ] && ls ${MANIFESTS}/"$1".y*ml >/dev/null 2>&1; then lines_of "$2" <"$2"; fi; }
  ${PROXIES.map(({ container, file }) => sh`proxy ${container} ${file};`)}`;

export function parseHolders(output: string): AddressHolder[] {
  return [...parseFiles(output)].map(([path, text]) => toHolder(path, text)).filter(({ lines }) => lines.length > 0);
}
