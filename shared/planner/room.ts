import { etcdOn, factsOf } from '../queries/etcd';
import { formatBytes } from '../words';
import type { Draft } from './draft';

/** Mount points that hold /var/lib, and with it all that is set aside. */
const ABOVE_ASIDE = ['/', '/var', '/var/lib'];

/** Free space where copies go, which is not always the disk that the data is on. */
export function roomAside({ assessment }: Draft, host: string | null): number {
  return factsOf(assessment, host)?.system?.freeBytes ?? 0;
}

/** A rebuild copies the data. Setting it aside is a copy too, where it has a disk of its own. */
export function refuseLackOfRoom(draft: Draft): void {
  const needed = new Map<string, number>();
  for (const { action } of draft.plan.steps) {
    if (action.kind !== 'force-copy' && action.kind !== 'swap' && action.kind !== 'set-aside-data') continue;
    const { host, cluster } = action.member;
    const disk = etcdOn(draft.assessment, cluster, host)?.disk;
    const hasOwnDisk = disk?.fileSystems?.some(({ mount }) => !ABOVE_ASIDE.includes(mount));
    if (disk && (hasOwnDisk || action.kind === 'force-copy'))
      needed.set(host, (needed.get(host) ?? 0) + disk.usedBytes);
  }
  for (const [host, bytes] of needed) {
    if (roomAside(draft, host) >= bytes) continue;
    const sizes = `${formatBytes(bytes)} under /var/lib, and has ${formatBytes(roomAside(draft, host))}`;
    draft.refuse(`${host} has no room for copies of its data: it needs ${sizes}. Make room first.`);
  }
}
