import type { EtcdFacts, FileSystemFacts, Observation } from '../model';
import { formatBytes } from '../words';
import { factsOf, hasAlarm } from './etcd';

const DEFAULT_QUOTA = 2 * 2 ** 30;
/** etcd sets aside this much for each new segment of its log, and dies if it cannot. */
const SEGMENT_BYTES = 64_000_000;
const FEW_INODES = 16;

/** Infinite where the quota is turned off. */
export function quotaOf({ settings }: Pick<EtcdFacts, 'settings'>): number {
  const quota = Number(settings['quota-backend-bytes']) || DEFAULT_QUOTA;
  return quota < 0 ? Infinity : quota;
}

export function describeSize(etcd: EtcdFacts): string {
  const { dbBytes = 0, dbBytesInUse = 0 } = etcd.status ?? {};
  const quota = Number.isFinite(quotaOf(etcd)) ? formatBytes(quotaOf(etcd)) : 'turned off';
  const sizes = `${formatBytes(dbBytes)}, of which ${formatBytes(dbBytesInUse)} are keys and their history`;
  return `Its database takes ${sizes}. The quota is ${quota}.`;
}

export function isFull({ freeBytes, freeInodes }: FileSystemFacts): boolean {
  return freeBytes < SEGMENT_BYTES || (freeInodes ?? Infinity) < FEW_INODES;
}

/** Defragmenting writes a second database beside the first, and so does a snapshot that is kept on that disk. */
export function lacksRoomForCopy({ freeBytes }: FileSystemFacts, status: EtcdFacts['status']): boolean {
  return freeBytes < (status?.dbBytesInUse ?? 0) + SEGMENT_BYTES;
}

/** The file systems whose lack of room stops this member, or the defragmentation that it needs. */
export function fullFileSystems(etcd: EtcdFacts): FileSystemFacts[] {
  return (etcd.disk.fileSystems ?? []).filter(
    (one, place) => isFull(one) || (place === 0 && hasAlarm(etcd, 'NOSPACE') && lacksRoomForCopy(one, etcd.status)),
  );
}

/** Free space where copies go, which is not always the disk that the data is on. */
export function roomAside(observation: Observation, host: string | null): number {
  return factsOf(observation, host)?.system?.freeBytes ?? 0;
}
