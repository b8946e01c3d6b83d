import type { Shell } from '../ssh/types';
import { run, Script, sh, shellFunction } from './script';

export const EXISTS = shellFunction('files.sh', 'exists');
export const LIST_FOLDER = shellFunction('files.sh', 'list_folder');
export const UNMOUNTED = shellFunction('files.sh', 'unmounted');
export const SEND_AS = shellFunction('files.sh', 'send_as');

/** Prints the first of these files that exists, if any does. */
export function printFile(...paths: string[]): Script {
  return sh`for file in ${paths}; do if ${EXISTS} "$file"; then cat "$file"; break; fi; done`;
}

/** It may hold secrets, so it is never recorded. */
export function readText(shell: Shell, path: string): Promise<string> {
  return run(shell, sh`cat ${path}`);
}

/** The texts that `send_as` printed, by path. */
export function parseFiles(output: string): Map<string, string> {
  const sent = [...output.matchAll(/^file (\S*) (\/.+)$/gm)];
  return new Map(sent.map(([, encoded = '', path = '']) => [path, Buffer.from(encoded, 'base64').toString()]));
}

/** No service scans this folder, and `kubeadm reset` leaves it alone. */
export const ASIDE_ROOT = '/var/lib/requorum';

/** Creates a folder under the run's own, which only root may enter. */
export function makeFolder(folder: string): Script {
  return sh`(umask 077; mkdir -p ${folder})`;
}

export const NEED_ROOM = shellFunction('move.sh', 'need_room');
export const MOUNT_OF = shellFunction('move.sh', 'mount_of');
export const MOVE = shellFunction('move.sh', 'move');
