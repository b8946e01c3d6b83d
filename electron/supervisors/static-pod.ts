import type { EtcdInstall } from '../../shared/model/facts';
import { lines, sh, type Script } from '../host/script';
import { ASIDE_ROOT } from '../steps/etcd/aside';
import type { Layout } from './supervisor';
import { editFlags } from '../../shared/formats/pod-manifest';
import { endProcesses, isParked, park, pidsOf, podLog, podRuns, RESTART_KUBELET, unpark } from '../kubernetes/static-pods';

type StaticPodInstall = Extract<EtcdInstall, { layout: 'static-pod' }>;

/** The host has no etcd tools. They are run from the container if it runs, or else copied out of its image, once. */
function useTools(image: string): Script {
  return sh`
    tools=/proc/$({ ${pidsOf('etcd')}; } | head -n 1)/root/usr/local/bin
    if [ ! -x "$tools/etcd" ]; then
      tools=${ASIDE_ROOT}/tools/${image.replace(/\W/g, '-')}
      [ -d "$tools" ] || (
        umask 077; mounted=$tools.$$; mkdir -p "$mounted" "$mounted.copy"
        trap 'ctr -n k8s.io images unmount --rm "$mounted" >/dev/null; rm -rf "$mounted.copy"; rmdir "$mounted"' EXIT
        ctr -n k8s.io images mount ${image} "$mounted" >/dev/null
        for tool in etcd etcdctl etcdutl; do
          [ ! -e "$mounted/usr/local/bin/$tool" ] || cp "$mounted/usr/local/bin/$tool" "$mounted.copy/"
        done
        mv -T "$mounted.copy" "$tools" || [ -d "$tools" ]
      )
    fi
    PATH=$tools:$PATH`;
}

/** etcd as kubeadm runs it. */
export function staticPodLayout({ image }: StaticPodInstall): Layout {
  const end = (graceSeconds: number): Script => endProcesses(pidsOf('etcd'), graceSeconds);
  // In a crash loop, the kubelet may be in the middle of starting a container. A new kubelet is not.
  const cancelStart = sh`${podRuns('etcd')} || systemctl try-restart kubelet 2>/dev/null || true`;
  return {
    isRunning: podRuns('etcd'),
    pids: pidsOf('etcd'),
    isHeld: isParked('etcd'),
    hold: (graceSeconds) => lines([park('etcd'), cancelStart, end(graceSeconds)]),
    release: unpark('etcd'),
    start: lines([unpark('etcd'), RESTART_KUBELET]),
    restart: (graceSeconds) => lines([end(graceSeconds), RESTART_KUBELET]),
    reload: sh`:`,
    useTools: useTools(image),
    // A running container has them all. Only a rebuild or restore needs ctr, and its plan checks for that.
    missingTools: sh`:`,
    version: sh`echo ${/:v?([^/:@]+)(?:@|$)/.exec(image)?.[1] ?? ''}`,
    logTail: (count) => podLog('etcd', count),
    configure: editFlags,
    spell: (setting, value) => `    - --${setting}=${value}`,
  };
}
