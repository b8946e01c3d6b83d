import * as z from 'zod';
import type { Member } from '../../../shared/model';
import { Message, Unreadable } from './protobuf';

export type MemberChange =
  { kind: 'add' | 'update' | 'publish'; member: Member } | { kind: 'remove' | 'promote'; member: Pick<Member, 'id'> };

const ConfChange = { addVoter: 0, remove: 1, update: 2, addLearner: 3 } as const;
/** Larger entries are never a member's announcement, so they are not parsed. */
const MAX_ANNOUNCEMENT_BYTES = 8192;

const memberSchema = z.object({
  name: z.string().optional(),
  peerURLs: z.array(z.string()).nullish(),
  clientURLs: z.array(z.string()).nullish(),
  isLearner: z.boolean().optional(),
  isPromote: z.boolean().optional(),
});

export function parseJson<T>(schema: z.ZodType<T>, text: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Unreadable('The member list is malformed.');
  }
}

/** The ID comes apart from the JSON, whose numbers cannot hold 64 bits. */
export function parseMember(id: string, json: string): Member {
  const { name, peerURLs, clientURLs, isLearner } = parseJson(memberSchema, json);
  return { id, name: name ?? '', peerUrls: peerURLs ?? [], clientUrls: clientURLs ?? [], isLearner: !!isLearner };
}

export function parseConfChange(data: Buffer): MemberChange {
  const change = new Message(data);
  const id = change.id(3);
  switch (change.number(2)) {
    case ConfChange.remove:
      return { kind: 'remove', member: { id } };
    case ConfChange.update:
      return { kind: 'update', member: parseMember(id, change.text(4)) };
    case ConfChange.addVoter:
    case ConfChange.addLearner:
      return parseJson(memberSchema, change.text(4)).isPromote
        ? { kind: 'promote', member: { id } }
        : { kind: 'add', member: parseMember(id, change.text(4)) };
    default:
      throw new Unreadable('A membership change is of an unknown kind.');
  }
}

/** A member that starts announces its name and client URLs: as a v2 request up to etcd 3.5, as a v3 one from 3.6. */
export function parseAnnouncement(data: Buffer): MemberChange | null {
  const isV2 = data[0] === 0x08;
  const startsWithV3Header = data[0] === 0xa2;
  if (data.length > MAX_ANNOUNCEMENT_BYTES || !(isV2 || startsWithV3Header)) return null;
  const request = new Message(data);
  if (isV2) {
    const id = /^\/0\/members\/([0-9a-f]+)\/attributes$/.exec(request.text(3))?.[1];
    return id ? { kind: 'publish', member: parseMember(id, request.text(4)) } : null;
  }
  if (request.bytes(1301).length === 0) return null;
  const announcement = request.message(1301);
  const attributes = announcement.message(2);
  const member = { id: announcement.id(1), name: attributes.text(1), clientUrls: attributes.texts(2) };
  return { kind: 'publish', member: { ...member, peerUrls: [], isLearner: false } };
}

/** The log also holds changes that etcd turned down when it came to apply them. They are turned down here too. */
export function applyChanges(before: readonly Member[], changes: readonly MemberChange[]): Member[] {
  const members = new Map(before.map((member) => [member.id, member]));
  const removed = new Set<string>();
  const clashes = ({ id, peerUrls }: Member): boolean =>
    [...members.values()].some((other) => other.id !== id && other.peerUrls.some((url) => peerUrls.includes(url)));

  for (const { kind, member } of changes) {
    const known = members.get(member.id);
    if (kind === 'add') {
      if (!known && !removed.has(member.id) && !clashes(member)) members.set(member.id, member);
    } else if (!known) {
      continue;
    } else if (kind === 'remove') {
      members.delete(member.id);
      removed.add(member.id);
    } else if (kind === 'promote') {
      members.set(member.id, { ...known, isLearner: false });
    } else if (kind === 'publish') {
      members.set(member.id, { ...known, name: member.name, clientUrls: member.clientUrls });
    } else if (kind === 'update' && !clashes(member)) {
      members.set(member.id, { ...known, peerUrls: member.peerUrls });
    }
  }
  return [...members.values()].sort((a, b) => a.id.padStart(16, '0').localeCompare(b.id.padStart(16, '0')));
}
