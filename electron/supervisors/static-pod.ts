import type { EtcdService } from '../../shared/model';
import { ASIDE_ROOT, lines, sh, shellFunction, type Script } from '../host';
import { endPods, isParked, park, pidsOf, podLog, podRuns, RESTART_KUBELET, unpark } from '../kubernetes/static-pods';
import type { Supervisor } from './supervisor';

const COPY_TOOLS = shellFunction('image-tools.sh', 'copy_tools');

/** The host has no etcd tools. They are run from the container if it runs, or else copied out of its image, once. */
function useTools(image: string): Script {
  return sh`
    tools=/proc/$(${pidsOf('etcd')} | head -n 1)/root/usr/local/bin
    if [ ! -x "$tools/etcd" ]; then
      tools=${ASIDE_ROOT}/tools/${image.replace(/\W/g, '-')}
      [ -d "$tools" ] || ${COPY_TOOLS} ${image} "$tools"
    fi
    PATH=$tools:$PATH`;
}

export function staticPod({ image }: Extract<EtcdService, { supervisor: 'static-pod' }>): Supervisor {
  const end = (graceSeconds: number): Script => endPods(['etcd'], graceSeconds);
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
  };
}
