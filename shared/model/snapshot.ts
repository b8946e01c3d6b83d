import type { Problem } from '../errors';
import type { Place } from './choices';
import type { Member } from './etcd';

/** A file that has been verified. A plan's id covers all of this, so only these very bytes are restored. */
export interface SnapshotFile {
  place: Place;
  isGzipped: boolean;
  /** Its size as it is stored. */
  storedBytes: number;
  /** The length and the hash of the database in it, unpacked. */
  bytes: number;
  sha256: string;
  /** `etcdctl snapshot save` appends that hash. A raw database has none. */
  hasChecksum: boolean;
}

export interface SnapshotFacts {
  file: SnapshotFile;
  modifiedAt: string;
  revision: number;
  keyCount: number | null;
  /** The members of the cluster that it was taken from. */
  members: Member[];
}

export type SnapshotReading = SnapshotFacts | { problem: Problem };

export type RestoreSource =
  | { kind: 'file'; file: SnapshotFile }
  /** The member's own database, without its log. */
  | { kind: 'database' }
  /** Only for the events cluster, which nobody backs up. */
  | { kind: 'empty' };

/** Whether the file can be restored from where it lies. */
export function isUsableOn(host: string, { place, isGzipped }: SnapshotFile): boolean {
  return place.host === host && !isGzipped;
}

export interface BackupFacts {
  path: string;
  bytes: number;
  modifiedAt: string;
  revision: number | null;
  keyCount: number | null;
  /** The members of the cluster that it was taken from, where it could be read. */
  members?: Pick<Member, 'id' | 'peerUrls'>[];
}
