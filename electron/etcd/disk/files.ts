import type { DataPaths, LogPosition } from '../../../shared/model';
import { LIST_FOLDER, sh } from '../../host';
import type { Session } from './session';

export interface FileInfo {
  name: string;
  path: string;
  bytes: number;
  modifiedMs: number;
}

export interface Segment extends FileInfo {
  sequence: number;
  firstIndex: number;
}

export interface Files {
  /** Oldest first. */
  segments: Segment[];
  /** Raft snapshots, newest first. They hold the membership, and no keys. */
  snapshots: (FileInfo & LogPosition)[];
  /** Databases that came with a leader's snapshot and have not replaced the member's own yet. */
  receivedDatabases: (FileInfo & { index: number })[];
}

export async function listFiles(session: Session, { dataDir, walDir }: DataPaths): Promise<Files> {
  const list = async (folder: string): Promise<FileInfo[]> => {
    const listing = await session.text(sh`${LIST_FOLDER} ${folder}`);
    return [...listing.matchAll(/^(\d+) (\d+) (.+)$/gm)].map(([, bytes, seconds, name = '']) => ({
      name,
      path: `${folder}/${name}`,
      bytes: Number(bytes),
      modifiedMs: Number(seconds) * 1000,
    }));
  };
  const [wal, snap] = await Promise.all([list(walDir), list(`${dataDir}/member/snap`)]);
  const named = (files: FileInfo[], pattern: RegExp): FileInfo[] => files.filter(({ name }) => pattern.test(name));
  const numberIn = ({ name }: FileInfo, part: number): number => parseInt(name.slice(part * 17, part * 17 + 16), 16);
  return {
    segments: named(wal, /^[0-9a-f]{16}-[0-9a-f]{16}\.wal$/)
      .map((file) => ({ ...file, sequence: numberIn(file, 0), firstIndex: numberIn(file, 1) }))
      .sort((a, b) => a.sequence - b.sequence),
    snapshots: named(snap, /^[0-9a-f]{16}-[0-9a-f]{16}\.snap$/)
      .map((file) => ({ ...file, term: numberIn(file, 0), index: numberIn(file, 1) }))
      .sort((a, b) => b.index - a.index),
    receivedDatabases: named(snap, /^[0-9a-f]{16}\.snap\.db$/).map((file) => ({ ...file, index: numberIn(file, 0) })),
  };
}
