import { KUBERNETES_FOLDER, MANIFESTS, type ManifestFacts } from '../../shared/model';
import { fileNameOf, folderOf } from '../../shared/paths';
import { run, sh, shellFunction, type Script } from '../host';
import type { Shell } from '../ssh/types';

/** Manifests wait here while their pods are kept from starting. The kubelet does not look here. */
export const HELD = `${KUBERNETES_FOLDER}/held-manifests`;

const PIDS_OF = shellFunction('static-pods.sh', 'pids_of');
const POD_LOG = shellFunction('static-pods.sh', 'pod_log');
const PRINT_MANIFEST = shellFunction('static-pods.sh', 'print_manifest');

export const pidsOf = (...containers: string[]): Script => sh`${PIDS_OF} ${containers}`;
export const podLog = (name: string, lines: number): Script => sh`${POD_LOG} ${name} ${lines}`;
export const printManifest = (name: string): Script => sh`${PRINT_MANIFEST} ${name}`;

export function podRuns(container: string): Script {
  return sh`[ -n "$(${pidsOf(container)})" ]`;
}

/** An API server without etcd would use all of its 30 s of grace. */
export function endPods(containers: readonly string[], graceSeconds: number): Script {
  return sh`
    doomed=$(${pidsOf(...containers)}); tries=0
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

/** Where a file is now. A manifest may be parked. */
export async function presentPath(shell: Shell, path: string): Promise<string> {
  if (folderOf(path) !== MANIFESTS) return path;
  const parked = `${HELD}/${fileNameOf(path)}`;
  const isThere = await run(shell, sh`[ -e ${path} ] || [ ! -e ${parked} ] || echo parked`);
  return isThere ? parked : path;
}

const LIST_MANIFESTS = shellFunction('manifests.sh', 'list_manifests');

export const printManifests = (folder: string): Script => sh`${LIST_MANIFESTS} ${folder}`;

export function parseManifests(output: string): ManifestFacts[] {
  const listed = [...output.matchAll(/^(\S+) (\S*) (\/.+)$/gm)];
  return listed.map(([, pod = '', checksum = '', path = '']) => ({ path, pod, checksum }));
}
