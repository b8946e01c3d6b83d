import { basename, dirname } from 'node:path';
import type { Sourced } from '../../shared/model';
import type { Entry } from './entries';
import type { Host } from './graph';
import { defined, itemOf, textOf, Unresolved } from './template/values';
import { Evaluation, type VariableStore } from './variables';

/** What Kubespray gathers into `apiServer.certSANs`, beside the hosts' own names and addresses. */
const CERTIFICATE_VARIABLES = [
  'cluster_name',
  'dns_domain',
  'kube_apiserver_ip',
  'apiserver_loadbalancer_domain_name',
  'loadbalancer_apiserver.address',
  'supplementary_addresses_in_ssl_keys',
  'kube_override_hostname',
  'kube_vip_address',
];

/** Each item of a list has its own line. Items that cannot be worked out are left out. */
function readItems(store: VariableStore, host: Host, variable: string): Sourced[] {
  const [name = '', key] = variable.split('.');
  const root = new Evaluation(store).find(host, name);
  const entries: Entry[] = !root ? [] : Array.isArray(root.value) ? root.value : [root];
  return entries.flatMap((entry) => {
    const { source } = (key && entry.value instanceof Map && entry.value.get(key)) || entry;
    try {
      const whole = new Evaluation(store).resolve(host, entry);
      const items = [defined(key ? itemOf(whole, key) : whole)].flat().map(textOf);
      return items.filter(Boolean).map((value) => ({ variable, value, source }));
    } catch (error) {
      if (error instanceof Unresolved) return [];
      throw error;
    }
  });
}

export function certificateNames(store: VariableStore, controlPlane: Host[]): Sourced[] {
  const items = controlPlane.flatMap((host) =>
    CERTIFICATE_VARIABLES.flatMap((variable) => readItems(store, host, variable)),
  );
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** Nearly every cluster keeps Kubespray's default name, so the folder usually says more. */
export function clusterName(folder: string, names: Sourced[]): string {
  const name = names.find(({ variable }) => variable === 'cluster_name')?.value;
  if (name && name !== 'cluster.local') return name;
  while (/^(inventory|inventories|hosts|ansible)$/i.test(basename(folder))) folder = dirname(folder);
  return basename(folder) || 'cluster';
}
