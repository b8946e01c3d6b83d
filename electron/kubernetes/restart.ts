import { COMPONENTS, MANIFESTS, type ApiServer } from '../../shared/model/kubernetes';
import { listOf } from '../../shared/words';
import {
  endProcesses,
  HELD,
  isParked,
  manifestOf,
  park,
  podRuns,
  RESTART_KUBELET,
  unpark,
} from '../layouts/static-pod-shell';
import { lines, sh, Script, succeeds } from '../ssh/script';
import { scriptWork, type Executor, type Scope } from '../steps/work';
import { Api } from './api';
import {
  awaitContainers,
  awaitReady,
  leavesKubeletStopped,
  pidsOfAll,
  podsOf,
  proxiesOn,
  restartPods,
  restartScript,
  type Pod,
} from './pods';

/** An API server that runs gets this long to find its etcd again before it is restarted. */
const RECOVERY_MS = 15_000;

/** The script that finds a static pod's processes is long, so the plan says in a comment which they are. */
const shownKill = (names: readonly string[]): Script => new Script(`kill PIDS  # of ${listOf(names)}`);

export const STOP = lines([...COMPONENTS.map(park), endProcesses(pidsOfAll(podsOf(COMPONENTS)), 0)]);

export const START = lines([...COMPONENTS.map(unpark), RESTART_KUBELET]);

export const stopControlPlane: Executor<'stop-control-plane'> = ({ host }, scope) => ({
  ...scriptWork(scope, host, {
    done: sh`${COMPONENTS.map((name) => sh`! ${podRuns(name)} &&`)} ${isParked('kube-apiserver')}`,
    apply: STOP,
  }),
  commands: [sh`mv ${COMPONENTS.map(manifestOf)} ${HELD}/`, shownKill(COMPONENTS)],
  undo: async () => void (await scope.run(host, START)),
});

/** The API server starts first and alone: it ends the outage, and the others could only wait for it. */
async function bringUp(scope: Scope, server: ApiServer, pods: Pod[], restart: Script): Promise<void> {
  const { host } = server;
  const [first, ...rest] = COMPONENTS;
  const startRest = (): Promise<string> => scope.run(host, lines(rest.map(unpark)));
  await scope.run(host, lines([unpark(first), restart]), { timeoutMs: 120_000 });
  // A kubeconfig serves only the proof, so nothing stays stopped for the lack of one.
  const api = await Api.open(server, scope).catch(async (error: unknown) => {
    await startRest();
    throw error;
  });
  await awaitReady(scope, api);
  await startRest();
  await awaitContainers(scope, host, pods);
}

export const startControlPlane: Executor<'start-control-plane'> = ({ api: server, kubelet }, scope) => {
  const restart = kubelet ? RESTART_KUBELET : sh`systemctl start kubelet`;
  return {
    commands: [sh`mv ${HELD}/kube-*.yaml ${MANIFESTS}/`, ...(kubelet ? [sh`systemctl restart kubelet`] : [])],
    apply: async () => bringUp(scope, server, podsOf(COMPONENTS), restart),
    undo: async () => void (await scope.run(server.host, STOP)),
  };
};

export const restartControlPlane: Executor<'restart-control-plane'> = ({ api: server, components }, scope) => {
  const { host } = server;
  const pods = podsOf(components.length > 0 ? components : COMPONENTS);
  const isWell = async (api: Api): Promise<boolean> => {
    const all = sh`${COMPONENTS.map((name) => sh`${podRuns(name)} &&`)} systemctl -q is-active kubelet`;
    if (!(await succeeds(scope.shell(host), all))) return false;
    const recovered = scope.waitFor(`the API server on ${host} to recover`, () => api.checkReady(5), RECOVERY_MS);
    return recovered.catch(() => false);
  };
  return {
    commands: [shownKill(pods.map(({ container }) => container)), sh`systemctl restart kubelet`],
    async apply() {
      if (components.length === 0 && (await isWell(await Api.open(server, scope)))) return 'unchanged';
      return bringUp(scope, server, pods, restartScript(pods));
    },
  };
};

export const restartKubelet: Executor<'restart-kubelet'> = ({ host, proxy }, scope) => ({
  commands: [...(proxy ? [shownKill(['the local proxy'])] : []), sh`systemctl restart kubelet`],
  async apply() {
    if (await leavesKubeletStopped(scope, host)) return 'unchanged';
    return restartPods(scope, host, proxy ? await proxiesOn(scope, host) : []);
  },
});
