import { MANIFESTS } from '../../../shared/model';
import { lines, linesOf, run, sh, type Script } from '../../host';
import type { Api } from '../../kubernetes/api';
import { PROXIES } from '../../kubernetes/files';
import { endPods, pidsOf, podLog, RESTART_KUBELET } from '../../kubernetes/static-pods';
import { waitWithLogs, type Scope, type Wait } from '../work';

/** Long enough to finish requests in flight. Watches would hold an API server up for a minute. */
const GRACE_SECONDS = 2;
/** A container that starts may have to be pulled, on a host that is busy. */
const START_MS = 300_000;

/** Ends these pods' containers, and has a new kubelet start them again. */
export function restartScript(pods: readonly string[]): Script {
  return pods.length === 0 ? RESTART_KUBELET : lines([endPods(pods, GRACE_SECONDS), RESTART_KUBELET]);
}

/** The old processes have ended by now, so any that runs is in a new container. */
export async function awaitContainers(scope: Scope, host: string, pods: readonly string[]): Promise<void> {
  for (const container of pods) {
    const script = sh`for pid in $(${pidsOf(container)}); do cat "/proc/$pid/cgroup"; done`;
    const find = (): Promise<string> => run(scope.shell(host), script);
    const groups = await waitForPod(scope, host, container, `a new ${container} container on ${host}`, find, START_MS);
    scope.info(`${container} runs in the new container ${/([\da-f]{12})[\da-f]{52}/.exec(groups)?.[1] ?? ''}.`);
  }
}

/** If the wait fails, the ends of the container's and the kubelet's logs go into the journal. */
function waitForPod<T>(scope: Scope, host: string, container: string, ...wait: Wait<T>): Promise<T> {
  const logs = lines([podLog(container, 10), sh`timeout 3 journalctl -q -u kubelet -n 10 -o cat --no-pager`]);
  return waitWithLogs(scope, host, logs, ...wait);
}

export async function awaitReady(scope: Scope, api: Api): Promise<void> {
  const { host } = api.server;
  const what = `the API server on ${host} to be ready`;
  await waitForPod(scope, host, 'kube-apiserver', what, () => api.checkReady(), START_MS);
  scope.info(`The API server on ${host} is ready.`);
}

const LEFT_STOPPED = 'The kubelet is stopped.';

/** A kubelet that an operator stopped stays stopped. One that waits its turn in a boot is not stopped. */
export function restartUnlessStopped(pods: readonly string[]): Script {
  const check = sh`
    jobs=$(systemctl list-jobs --no-legend kubelet.service); state=$(systemctl show -p ActiveState kubelet)
    case $jobs$state in ActiveState=inactive | ActiveState=failed) echo ${LEFT_STOPPED}; exit ;; esac`;
  return lines([check, restartScript(pods)]);
}

/** Restarts the kubelet and `pods`, which are those of `planned` that the host has. Resolves to false if it is stopped. */
export async function restartPods(scope: Scope, host: string, pods: string[], planned = pods): Promise<boolean> {
  const script = sh`only_pods=${pods.join(' ')}\n${restartUnlessStopped(planned)}`;
  const output = await scope.run(host, script, { timeoutMs: 120_000 });
  if (output.includes(LEFT_STOPPED)) {
    const text = `The kubelet on ${host} is stopped, and was left so. Once you start it, restart its static pods too.`;
    scope.followUp(host, text, { command: 'systemctl start kubelet' });
    return false;
  }
  await awaitContainers(scope, host, pods);
  const printPid = sh`systemctl -q is-active kubelet; systemctl show -p MainPID kubelet`;
  const pid = await run(scope.shell(host), printPid).catch(() => {
    throw new Error(`The kubelet on ${host} did not start. Read "journalctl -u kubelet" there.`);
  });
  scope.info(`The kubelet runs as the new process ${pid.trim().replace('MainPID=', '')}.`);
  return true;
}

/** The proxies that have a manifest on this host. */
export async function proxiesOn(scope: Scope, host: string): Promise<string[]> {
  const names = linesOf(await run(scope.shell(host), sh`[ ! -e ${MANIFESTS} ] || ls ${MANIFESTS}`));
  return PROXIES.map(({ container }) => container).filter((container) =>
    names.some((name) => name.replace(/\.ya?ml$/, '') === container),
  );
}
