import { RequorumError } from '../../../shared/errors';
import { formatPlace, type Place, type SnapshotFacts } from '../../../shared/model';
import { Bolt } from '../disk/bolt';
import { databaseFacts } from '../disk/database';
import { Unreadable } from '../disk/protobuf';
import { CHECKSUM_BYTES, type StoredFile } from './stored-file';

/** etcd's makers advise at most 8 GiB. */
const MAX_BYTES = 256 * 1024 ** 3;
const SMALLEST_PAGE_BYTES = 4096;

/** Reads the whole file where it lies. Throws Unreadable unless it is a whole etcd database. */
export async function verifySnapshot(place: Place, stored: StoredFile): Promise<SnapshotFacts> {
  const { storedBytes, isGzipped, modifiedAt } = stored;
  if (storedBytes === 0) throw new Unreadable('It is empty.');
  const bolt = await Bolt.open(stored.read).catch(async (error: unknown) => {
    if (!(error instanceof Unreadable)) throw error;
    // A broken gzip stream is the better reason, if that is what it is.
    if (isGzipped) await stored.digest(0);
    throw new Unreadable('It does not start as an etcd snapshot or database does.');
  });
  const { bytes } = bolt;
  if (Math.max(bytes, storedBytes) > MAX_BYTES) throw new Unreadable('It is larger than 256 GiB.');

  const { sha256, following, totalBytes } = await stored.digest(bytes);
  const extra = totalBytes - bytes;
  const hasChecksum = extra === CHECKSUM_BYTES;
  if (extra < CHECKSUM_BYTES && extra !== 0) {
    throw new Unreadable(`It is cut short: ${totalBytes} of ${bytes + CHECKSUM_BYTES} bytes are there.`);
  }
  if (hasChecksum && following !== sha256) throw new Unreadable('Its content does not match its checksum.');
  // A raw database may end in pages that are not in use yet.
  if (!hasChecksum && extra % SMALLEST_PAGE_BYTES !== 0) throw new Unreadable('It has stray bytes at its end.');

  const { revision, members, authEnabled } = await databaseFacts(bolt, totalBytes);
  if (authEnabled) {
    throw new RequorumError(
      'refused',
      `User authentication is on in ${formatPlace(place)}, and Requorum could not log in to the restored etcd.`,
      "Restore it with etcd's own tools, or choose a backup that was taken while authentication was off.",
    );
  }
  const file = { place, isGzipped, storedBytes, bytes, sha256, hasChecksum };
  return { file, modifiedAt, revision, keyCount: null, members };
}

export function cannotRestore(place: Place, { message }: Unreadable): RequorumError {
  const advice =
    'Choose another backup, or copy this one again. An archive must be unpacked first, unless it is plain gzip.';
  return new RequorumError('refused', `${formatPlace(place)} cannot be restored. ${message}`, advice);
}
