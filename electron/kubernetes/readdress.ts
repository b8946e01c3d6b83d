import { diffsFor, readdress } from '../../shared/kubernetes/addresses';
import { componentsReading, isProxyFile } from '../../shared/kubernetes/readers';
import {
  COMPONENTS,
  CONFIG_MAPS,
  KUBELET_KUBECONFIG,
  KUBERNETES_FOLDER,
  type Moves,
} from '../../shared/model/kubernetes';
import { fileNameOf } from '../../shared/model/instance';
import { listOf } from '../../shared/words';
import { HELD, manifestOf } from '../layouts/static-pod-shell';
import { run, sh, succeeds } from '../ssh/script';
import { FileKeeper } from '../steps/file-keeper';
import type { Executor, Scope } from '../steps/work';
import { linesOf } from '../survey/sections';
import { Api } from './api';
import { parseHolders, PRINT_HOLDERS } from './files';
import { podsOf, proxiesOn, restartPods } from './restart';
import { editConfigMap, restoreConfigMaps, wasEdited } from './stored';

async function stalePaths(scope: Scope, host: string, moves: Moves): Promise<string[]> {
  return diffsFor(parseHolders(await run(scope.shell(host), PRINT_HOLDERS)), moves).map(({ path }) => path);
}

/** Resolves to the files that it changed. */
async function rewriteFiles(scope: Scope, host: string, moves: Moves): Promise<string[]> {
  const files = new FileKeeper(scope, host);
  const paths = await stalePaths(scope, host, moves);
  for (const path of paths) await files.edit(path, (text) => readdress(text, moves));
  const left = paths.length > 0 ? await stalePaths(scope, host, moves) : [];
  if (left.length > 0) throw new Error(`An old address is still in ${listOf(left)} on ${host}.`);
  return paths;
}

/** Puts the files back, and restarts what read them, unless this run holds it stopped. */
async function restoreFiles(scope: Scope, host: string, moves: Moves): Promise<void> {
  await new FileKeeper(scope, host).undo();
  if (await succeeds(scope.shell(host), sh`[ -e ${HELD}/kube-apiserver.yaml ]`)) return;
  const paths = await stalePaths(scope, host, moves);
  const isControlPlane = await succeeds(scope.shell(host), sh`[ -e ${manifestOf('kube-apiserver')} ]`);
  const pods = [
    ...podsOf(isControlPlane ? componentsReading(paths) : []),
    ...(paths.some(isProxyFile) ? await proxiesOn(scope, host) : []),
  ];
  if (pods.length > 0 || paths.includes(KUBELET_KUBECONFIG)) await restartPods(scope, host, pods);
}

export const readdressFiles: Executor<'readdress-files'> = ({ host, moves }, scope) => ({
  commands: [],
  apply: async () => ((await rewriteFiles(scope, host, moves)).length > 0 ? undefined : 'unchanged'),
  undo: () => restoreFiles(scope, host, moves),
});

export const catchUpNode: Executor<'catch-up-node'> = ({ host, moves }, scope) => ({
  commands: [sh`systemctl restart kubelet`],
  async apply() {
    const shell = scope.shell(host);
    if (!(await succeeds(shell, sh`[ -s ${KUBELET_KUBECONFIG} ]`))) return 'unchanged';
    await rewriteFiles(scope, host, moves);
    const isControlPlane = await succeeds(shell, sh`[ -e ${manifestOf('kube-apiserver')} ]`);
    await restartPods(scope, host, [...podsOf(isControlPlane ? COMPONENTS : []), ...(await proxiesOn(scope, host))]);
    return undefined;
  },
  undo: () => restoreFiles(scope, host, moves),
});

const KUBE_PROXY = '/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy';

export const readdressConfigMaps: Executor<'readdress-config-maps'> = ({ api: server, moves }, scope) => {
  const names = Object.values(CONFIG_MAPS);
  return {
    commands: [],
    async apply() {
      const api = await Api.open(server, scope);
      const changed = await Promise.all(
        names.map((name) => editConfigMap(scope, api, name, (text) => readdress(text, moves))),
      );
      // The copy set aside shows a change even where an earlier try was cut off after making it.
      if (await wasEdited(scope, server.host, CONFIG_MAPS.kubeProxy)) {
        const annotations = { 'requorum/restarted-by': fileNameOf(scope.plan.asideFolder) };
        await api.patch(KUBE_PROXY, { spec: { template: { metadata: { annotations } } } });
        scope.info('kube-proxy, where it is deployed, rolls out again with the new endpoint.');
      }
      return changed.includes(true) ? undefined : 'unchanged';
    },
    undo: () => restoreConfigMaps(scope, server, names),
  };
};

const SEARCHED = [
  ...[KUBERNETES_FOLDER, '/etc/hosts', '/etc/cni', '/etc/calico', '/etc/nginx', '/etc/haproxy', '/etc/keepalived'],
  ...['/etc/etcd.env', '/etc/etcd-events.env', '/etc/ssl/etcd/openssl.conf', '/etc/systemd/system'],
  ...['/var/lib/kubelet/config.yaml', '/var/lib/kubelet/kubeadm-flags.env'],
];

export const findAddresses: Executor<'find-addresses'> = ({ host, addresses }, scope) => {
  const search = sh`grep -rsnIwF ${addresses.flatMap((address) => ['-e', address])} ${SEARCHED}`;
  // The lines themselves stay on the host: these files hold secrets too.
  const places = sh`${search} | cut -d: -f1,2`;
  return {
    commands: [places],
    async apply() {
      const files = new Set(linesOf(await scope.run(host, places)).map((place) => place.replace(/:\d+$/, '')));
      if (files.size === 0) return;
      const text = `An old address is also in ${listOf([...files])} on ${host}. Requorum does not change these. In certSANs and in etcd's initial-cluster it does no harm.`;
      scope.followUp({
        host,
        text,
        command: sh`grep -nwF ${addresses.flatMap((address) => ['-e', address])} ${[...files]}`.text,
        urgent: false,
      });
    },
  };
};
