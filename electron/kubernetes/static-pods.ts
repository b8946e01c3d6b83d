import { KUBELET_CERTIFICATE, KUBERNETES_FOLDER, MANIFESTS } from '../../shared/model/kubernetes';
import { folderOf, fileNameOf } from '../../shared/paths';
import { run, sh, type Script } from '../host/script';
import type { Shell } from '../ssh/types';
import { printManifests } from './manifests';

/** Manifests wait here while their pods are kept from starting. The kubelet does not look here. */
export const HELD = `${KUBERNETES_FOLDER}/held-manifests`;

const POD_LOGS = '/var/log/pods';

/**
 * Succeeds if `$logs`, a static pod's log folder NAMESPACE_POD-NODE_UID, shows it to be another pod than that of this
 * manifest: a second scheduler, say, whose container has the same name. Where that cannot be told, it is not.
 */
function isAnotherPod(name: string): Script {
  const nodeName = sh`openssl x509 -noout -subject -in ${KUBELET_CERTIFICATE} 2>/dev/null | sed 's/.*system:node://; s/,.*//'`;
  return sh`{ pod=\${logs#*_}; pod=\${pod%_*}; [ -d "$logs" ] && [ "$pod" != ${name}-"$(uname -n)" ] &&
    own=\${pod%-"$(${nodeName})"} && [ "$own" != "$pod" ] && [ "$own" != ${name} ] &&
    ! ${printManifest(name)} | grep -qE "name: .?$own([^a-z0-9.-]|$)"; }`;
}

/**
 * Prints the processes of a static pod's container, with no help from the container runtime.
 * Only a static pod's UID has no dashes, so an etcd or an API server that runs as a workload is never among them.
 */
export function pidsOf(container: string, program = container): Script {
  const uidIn = `s,.*/pods/([0-9a-f]{32})/containers/${container}/.*,\\1,p`;
  return sh`for comm in $(grep -lsx ${program.slice(0, 15)} /proc/[0-9]*/comm); do
    pid=\${comm%/comm}; uid=$(sed -nE ${uidIn} "$pid/mountinfo" 2>/dev/null) || continue
    for logs in \${uid:+${POD_LOGS}/*_"\${uid%%[!0-9a-f]*}"}; do ${isAnotherPod(container)} || { echo "\${pid##*/}"; break; }; done
  done`;
}

export function podRuns(container: string): Script {
  return sh`[ -n "$(${pidsOf(container)})" ]`;
}

/** Ends the processes that `pids` prints. An API server without etcd would use all of its 30 s of grace. */
export function endProcesses(pids: Script, graceSeconds: number): Script {
  return sh`
    doomed=$(${pids}); tries=0
    [ -z "$doomed" ] || kill $doomed 2>/dev/null || true
    for pid in $doomed; do
      while [ -d "/proc/$pid" ]; do
        tries=$((tries + 1)); [ $tries -le ${Math.round(graceSeconds * 20)} ] || kill -KILL $doomed 2>/dev/null || true
        sleep 0.05
      done
    done`;
}

/** A new kubelet has no back-off to wait out, and no call to a dead API server to finish first. */
export const RESTART_KUBELET = sh`systemctl reset-failed kubelet 2>/dev/null || true; systemctl restart kubelet`;

export function manifestOf(name: string): string {
  return `${MANIFESTS}/${name}.yaml`;
}

export function isParked(name: string): Script {
  return sh`{ [ -e ${HELD}/${name}.yaml ] && [ ! -e ${manifestOf(name)} ]; }`;
}

/** The other files that define the same pod, such as an editor's backup. The kubelet reads those too. */
export function copiesOf(name: string, folder = MANIFESTS): Script {
  const paths = sh`${printManifests(folder)} | sed -n ${`s/^${name} [^ ]* //p`}`;
  return sh`{ ${paths} | grep -vxF ${folder}/${name}.yaml || true; }`;
}

/** Takes a manifest from the kubelet. Its copies would keep the pod running, so they go too, and do not come back. */
export function park(name: string): Script {
  return sh`
    mkdir -p ${HELD}
    ${copiesOf(name)} | while IFS= read -r copy; do
      mkdir -p ${HELD}/copies; mv -v --backup=numbered "$copy" ${HELD}/copies/
    done
    [ ! -e ${manifestOf(name)} ] || mv --backup=numbered ${manifestOf(name)} ${HELD}/
    sync ${MANIFESTS} ${HELD}`;
}

export function unpark(name: string): Script {
  return sh`if ${isParked(name)}; then mv ${HELD}/${name}.yaml ${MANIFESTS}/; rmdir ${HELD} 2>/dev/null || true; fi`;
}

export function printManifest(name: string): Script {
  return sh`{ cat ${manifestOf(name)} || cat ${HELD}/${name}.yaml; } 2>/dev/null`;
}

/** The end of the newest log of a static pod's container, without the runtime's prefix. */
export function podLog(name: string, lines: number): Script {
  return sh`
    for log in $(ls -t ${POD_LOGS}/kube-system_${name}-*/${name}/*.log 2>/dev/null); do
      logs=\${log%/*/*}
      case \${logs##*_} in *-*) continue ;; esac
      ${isAnotherPod(name)} || { tail -n ${lines} "$log" | cut -d' ' -f4-; break; }
    done`;
}

/** Where a file is now. A manifest may be parked. */
export async function presentPath(shell: Shell, path: string): Promise<string> {
  if (folderOf(path) !== MANIFESTS) return path;
  const parked = `${HELD}/${fileNameOf(path)}`;
  const isThere = await run(shell, sh`[ -e ${path} ] || [ ! -e ${parked} ] || echo parked`);
  return isThere ? parked : path;
}
