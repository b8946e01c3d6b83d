import { COMPONENTS, CONFIG_MAPS, KUBELET_KUBECONFIG, type FileDiff, type Moves } from '../../../shared/model';
import { fileNameOf } from '../../../shared/paths';
import { factsOf } from '../../../shared/queries/etcd';
import { diffsFor, readdress } from '../../../shared/queries/kubernetes/addresses';
import { componentsReading, isProxyFile } from '../../../shared/queries/kubernetes/readers';
import { listOf } from '../../../shared/words';
import { remarked, run, sh, succeeds } from '../../host';
import { Api, configMapPath, locateServer, requests } from '../../kubernetes/api';
import { parseHolders, PRINT_HOLDERS, PROXIES } from '../../kubernetes/files';
import { HELD, manifestOf, printManifest } from '../../kubernetes/static-pods';
import { FileKeeper } from '../file-keeper';
import { retry, type Executor, type Scope } from '../work';
import { serversOf } from './own-cluster';
import { awaitReady, proxiesOn, restartPods, restartUnlessStopped } from './pods';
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

/** The API server on a host that the plan may not have seen, asked with the credentials that the proof uses. */
async function apiOn(scope: Scope, host: string): Promise<Api> {
  const servers = serversOf(scope);
  const known = servers.find((server) => server.host === host) ?? servers[0];
  if (!known) throw new Error(`The plan has no kubeconfig with which to ask the API server on ${host}.`);
  const manifest = await run(scope.shell(host), printManifest('kube-apiserver'));
  return Api.open({ ...known, host, ...locateServer(manifest) }, scope);
}

/** Puts the files back, and restarts what read them, unless this run holds it stopped. */
async function restoreFiles(scope: Scope, host: string, moves: Moves): Promise<void> {
  await new FileKeeper(scope, host).undo();
  if (await succeeds(scope.shell(host), sh`[ -e ${HELD}/kube-apiserver.yaml ]`)) return;
  const paths = await stalePaths(scope, host, moves);
  const isControlPlane = await succeeds(scope.shell(host), sh`[ -e ${manifestOf('kube-apiserver')} ]`);
  const pods = [
    ...(isControlPlane ? componentsReading(paths) : []),
    ...(paths.some(isProxyFile) ? await proxiesOn(scope, host) : []),
  ];
  if (pods.length === 0 && !paths.includes(KUBELET_KUBECONFIG)) return;
  const api = isControlPlane ? await apiOn(scope, host) : null;
  const serves = await api?.checkReady().catch(() => false);
  const restarted = await restartPods(scope, host, pods);
  if (!restarted || !api || !serves) return;
  // The next host's turn comes once this one serves again. One that was down with the old files may be so again.
  const wasDown = factsOf(scope.assessment, host)?.kubernetes?.apiServerReady === false;
  await awaitReady(scope, api).catch((error: unknown) => {
    if (!wasDown) throw error;
  });
}

export const readdressFiles: Executor<'readdress-files'> = ({ host, moves }, scope) => ({
  commands: [],
  apply: async () => ((await rewriteFiles(scope, host, moves)).length > 0 ? undefined : 'unchanged'),
  undo: () => restoreFiles(scope, host, moves),
});

const ANY_POD = [...COMPONENTS, ...PROXIES.map(({ container }) => container)];

/** The files of a host that was not surveyed are not known, but what would change in them is. */
function expectedDiffs({ endpoint, etcd, apiServers }: Moves): FileDiff[] {
  const moves = [...etcd, ...apiServers].map(({ from, to }) => ({ from, to: to?.address }));
  const changes = [...(endpoint ? [endpoint] : []), ...moves].map(({ from, to }) => [
    `-${from.join(', ')}`,
    ...(to ? [`+${to}`] : []),
  ]);
  const distinct = new Map(changes.map((change) => [change.join(), change]));
  const path = "Kubeconfigs, kubeadm's files, the API server's manifest and the proxy's settings";
  return changes.length > 0 ? [{ path, lines: [...distinct.values()].flat() }] : [];
}

export const catchUpNode: Executor<'catch-up-node'> = ({ host, moves }, scope) => ({
  commands: [restartUnlessStopped(ANY_POD)],
  diffs: expectedDiffs(moves),
  async apply() {
    const shell = scope.shell(host);
    if (!(await succeeds(shell, sh`[ -s ${KUBELET_KUBECONFIG} ]`))) return 'unchanged';
    const rewritten = await rewriteFiles(scope, host, moves);
    const isControlPlane = await succeeds(shell, sh`[ -e ${manifestOf('kube-apiserver')} ]`);
    const pods = [...(isControlPlane ? COMPONENTS : []), ...(await proxiesOn(scope, host))];
    if (!(await restartPods(scope, host, pods, ANY_POD))) return rewritten.length > 0 ? undefined : 'unchanged';
    if (isControlPlane) await awaitReady(scope, await apiOn(scope, host));
    return undefined;
  },
  undo: () => restoreFiles(scope, host, moves),
});

const KUBE_PROXY = '/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy';
const ROLLED_BY = 'requorum/restarted-by';

/** kube-proxy reads its ConfigMap only at its start. Setting this mark rolls it out, and so does taking it off. */
function rollKubeProxy(api: Api, mark: string | null): Promise<void> {
  return api.patch(KUBE_PROXY, { spec: { template: { metadata: { annotations: { [ROLLED_BY]: mark } } } } });
}

export const readdressConfigMaps: Executor<'readdress-config-maps'> = ({ api: server, moves }, scope) => {
  const names = Object.values(CONFIG_MAPS);
  const mark = fileNameOf(scope.plan.asideFolder);
  const rollsOut = scope.step.diffs.some(({ path }) => path.endsWith(CONFIG_MAPS.kubeProxy));
  return {
    commands: [
      ...names.map((name) => remarked('If it holds an old address', requests.patch(configMapPath(name)))),
      remarked("If kube-proxy's did", requests.patch(KUBE_PROXY)),
    ],
    diffs: rollsOut ? [{ path: 'DaemonSet kube-system/kube-proxy', lines: [`+${ROLLED_BY}: ${mark}`] }] : [],
    async apply() {
      const api = await Api.open(server, scope);
      const changed = await Promise.all(
        names.map((name) => editConfigMap(scope, api, name, (text) => readdress(text, moves))),
      );
      // The copy set aside shows a change even where an earlier try was cut off after making it.
      if (await wasEdited(scope, server.host, CONFIG_MAPS.kubeProxy)) {
        await rollKubeProxy(api, mark);
        scope.info('kube-proxy, where it is deployed, rolls out again with the new endpoint.');
      }
      return changed.includes(true) ? undefined : 'unchanged';
    },
    async undo() {
      await restoreConfigMaps(scope, server, names);
      if (!(await wasEdited(scope, server.host, CONFIG_MAPS.kubeProxy))) return;
      const api = await Api.open(server, scope);
      await retry(scope, 'kube-proxy to be rolled out again', () => rollKubeProxy(api, null));
    },
  };
};
