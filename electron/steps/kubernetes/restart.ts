import { COMPONENTS, type ApiServer } from '../../../shared/model';
import { lines, sh, succeeds, type Script } from '../../host';
import { Api } from '../../kubernetes/api';
import { PROXIES } from '../../kubernetes/files';
import { endPods, isParked, manifestOf, park, podRuns, RESTART_KUBELET, unpark } from '../../kubernetes/static-pods';
import { scriptWork, type Executor, type Scope, type Work } from '../work';
import { awaitContainers, awaitReady, proxiesOn, restartPods, restartScript, restartUnlessStopped } from './pods';

/** An API server that runs gets this long to find its etcd again before it is restarted. */
const RECOVERY_MS = 15_000;

export const STOPPING = [...COMPONENTS.map(park), endPods(COMPONENTS, 0)];
export const STOP = lines(STOPPING);

export const START = lines([...COMPONENTS.map(unpark), RESTART_KUBELET]);

export const stopControlPlane: Executor<'stop-control-plane'> = ({ host }, scope) =>
  scriptWork(scope, host, {
    done: sh`${COMPONENTS.map((name) => sh`[ ! -e ${manifestOf(name)} ] && ! ${podRuns(name)} &&`)} ${isParked('kube-apiserver')}`,
    apply: STOP,
    commands: STOPPING,
    undo: () => scope.run(host, START),
  });

/** The API server starts first and alone: it ends the outage, and the others could only wait for it. */
function bringUp(scope: Scope, server: ApiServer, pods: readonly string[], restart: Script): Work {
  const { host } = server;
  const [apiServer, ...others] = COMPONENTS;
  const [first, rest] = [lines([unpark(apiServer), restart]), lines(others.map(unpark))];
  return {
    commands: [first, rest],
    async apply() {
      await scope.run(host, first, { timeoutMs: 120_000 });
      // A kubeconfig serves only the proof, so nothing stays stopped for the lack of one.
      const api = await Api.open(server, scope).catch(async (error: unknown) => {
        await scope.run(host, rest);
        throw error;
      });
      await awaitReady(scope, api);
      await scope.run(host, rest);
      await awaitContainers(scope, host, pods);
    },
  };
}

export const startControlPlane: Executor<'start-control-plane'> = ({ api: server, kubelet }, scope) => ({
  ...bringUp(scope, server, COMPONENTS, kubelet ? RESTART_KUBELET : sh`systemctl start kubelet`),
  undo: () => scope.run(server.host, STOP),
});

export const restartControlPlane: Executor<'restart-control-plane'> = ({ api: server, components }, scope) => {
  const { host } = server;
  if (components.length > 0) return bringUp(scope, server, components, restartScript(components));
  const { commands, apply } = bringUp(scope, server, COMPONENTS, restartScript(COMPONENTS));
  const isWell = async (api: Api): Promise<boolean> => {
    const all = sh`${COMPONENTS.map((name) => sh`${podRuns(name)} &&`)} systemctl -q is-active kubelet`;
    if (!(await succeeds(scope.shell(host), all))) return false;
    const recovered = scope.waitFor(`the API server on ${host} to recover`, () => api.checkReady(5), RECOVERY_MS);
    return recovered.catch(() => false);
  };
  return { commands, apply: async () => ((await isWell(await Api.open(server, scope))) ? 'unchanged' : apply()) };
};

export const restartKubelet: Executor<'restart-kubelet'> = ({ host, proxy }, scope) => {
  const planned = proxy ? PROXIES.map(({ container }) => container) : [];
  return {
    commands: [restartUnlessStopped(planned)],
    async apply() {
      const pods = proxy ? await proxiesOn(scope, host) : [];
      return (await restartPods(scope, host, pods, planned)) ? undefined : 'unchanged';
    },
  };
};
