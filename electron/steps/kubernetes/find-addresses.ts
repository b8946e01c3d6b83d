import { CONFIG_MAPS, KUBERNETES_FOLDER } from '../../../shared/model';
import { mentions } from '../../../shared/queries/kubernetes/addresses';
import { listOf } from '../../../shared/words';
import { linesOf, sh } from '../../host';
import { Api, requests, type ConfigMap } from '../../kubernetes/api';
import type { Executor } from '../work';

const SEARCHED = [
  ...[KUBERNETES_FOLDER, '/etc/hosts', '/etc/cni', '/etc/calico', '/etc/nginx', '/etc/haproxy', '/etc/keepalived'],
  ...['/etc/etcd.env', '/etc/etcd-events.env', '/etc/ssl/etcd/openssl.conf', '/etc/systemd/system'],
  ...['/var/lib/kubelet/config.yaml', '/var/lib/kubelet/kubeadm-flags.env'],
];

export const findAddresses: Executor<'find-addresses'> = ({ host, addresses }, scope) => {
  const patterns = addresses.flatMap((address) => ['-e', address]);
  // The lines themselves stay on the host: these files hold secrets too.
  const search = sh`
    set --; for path in ${SEARCHED}; do [ ! -e "$path" ] || set -- "$@" "$path"; done
    grep -rlIwF ${patterns} /dev/null "$@" || [ $? = 1 ]`;
  return {
    commands: [search],
    async apply() {
      const files = linesOf(await scope.run(host, search));
      if (files.length === 0) return;
      const text = `An old address is also in ${listOf(files)} on ${host}. Requorum does not change these. In certSANs and in etcd's initial-cluster it does no harm.`;
      scope.followUp(host, text, { command: sh`grep -nwF ${patterns} ${files}`.text });
    },
  };
};

const SEARCHED_NAMESPACES = ['kube-system', 'tigera-operator'];
const configMapsIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/configmaps`;

/** Only names are reported: a ConfigMap may hold a secret. */
export const findStoredAddresses: Executor<'find-stored-addresses'> = ({ api: server, addresses }, scope) => ({
  commands: SEARCHED_NAMESPACES.map((namespace) => requests.get(configMapsIn(namespace))),
  async apply() {
    const api = await Api.open(server, scope);
    const rewritten: string[] = Object.values(CONFIG_MAPS);
    for (const namespace of SEARCHED_NAMESPACES) {
      const items = await scope.waitFor(`the ConfigMaps in ${namespace}`, async () => {
        const list = await api.get<{ items: ConfigMap[] | null }>(configMapsIn(namespace));
        return list && (list.items ?? []);
      });
      const names = items
        .filter(({ data = {} }) => Object.values(data).some((text) => mentions(text, addresses)))
        .map(({ metadata }) => metadata.name)
        .filter((name) => !rewritten.includes(`${namespace}/${name}`));
      if (names.length === 0) continue;
      const text = `An old address is also in these ConfigMaps in ${namespace}: ${listOf(names)}. Correct them, and restart the pods that read them.`;
      scope.followUp(null, text, { command: sh`kubectl -n ${namespace} edit configmap ${names}`.text, urgent: true });
    }
  },
});
