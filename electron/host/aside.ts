import { Script, sh, shellFunction } from './script';

/** No service scans this folder, and `kubeadm reset` leaves it alone. */
export const ASIDE_ROOT = '/var/lib/requorum';

/** Creates a folder under the run's own, which only root may enter. */
export function makeFolder(folder: string): Script {
  return sh`(umask 077; mkdir -p ${folder})`;
}

export const NEED_ROOM = shellFunction('move.sh', 'need_room');
export const MOVE = shellFunction('move.sh', 'move');
