import * as z from 'zod';
import type { LogPosition, Member } from '../../../shared/model';
import type { FileInfo } from './files';
import { checksum } from './frames';
import { parseJson, parseMember } from './members';
import { Message, Unreadable } from './protobuf';
import { cannotRead, printBlocks, type Session } from './session';

/** They are a few kilobytes, unless something still keeps data in etcd's v2 store. */
const MAX_BYTES = 64 * 1024 * 1024;

export interface RaftSnapshot extends LogPosition {
  /** Null if the file does not list them. */
  members: Member[] | null;
}

const folder = <T extends z.ZodType>(children: T) => z.object({ Children: children.nullish() });
const value = z.object({ Value: z.string() });
const member = folder(z.object({ raftAttributes: value, attributes: value.optional() }));
const storeSchema = z.object({
  Root: folder(z.object({ 0: folder(z.object({ members: folder(z.record(z.string(), member)).optional() })) })),
});

/** Null for a file that etcd would pass over as broken. */
export async function readRaftSnapshot(session: Session, file: FileInfo & LogPosition): Promise<RaftSnapshot | null> {
  const position = { term: file.term, index: file.index };
  if (file.bytes > MAX_BYTES) return { ...position, members: null };
  const bytes = file.bytes > 0 && (await session.output(printBlocks(file.path, file.bytes, 0, 1)));
  // A running member may have purged it.
  if (bytes === null && (await session.has(file.path))) throw cannotRead(file.path);
  if (!bytes) return null;
  try {
    const envelope = new Message(bytes);
    if (envelope.bytes(2).length === 0 || envelope.number(1) !== checksum(envelope.bytes(2))) return null;
    const store = envelope.message(2).text(1);
    return { ...position, members: store ? membersIn(store) : null };
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
}

function membersIn(store: string): Member[] | null {
  const members = parseJson(storeSchema, store).Root.Children?.[0].Children?.members?.Children;
  if (!members) return null;
  return Object.entries(members).map(([id, { Children: parts }]) => {
    const { name, clientUrls } = parseMember(id, parts?.attributes?.Value ?? '{}');
    return { ...parseMember(id, parts?.raftAttributes.Value ?? '{}'), name, clientUrls };
  });
}
