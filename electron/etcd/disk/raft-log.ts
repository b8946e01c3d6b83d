import type { LogPosition } from '../../../shared/model';
import { parseAlarmRequest, type AlarmChange } from './alarms';
import { parseAuthSwitch } from './auth';
import { RecordType } from './frames';
import { parseAnnouncement, parseConfChange, type MemberChange } from './members';
import { Message, Unreadable } from './protobuf';

export interface Identity {
  clusterId: string;
  memberId: string;
}

interface HardState {
  term: number;
  vote: string;
  commit: number;
}

const EntryType = { normal: 0, confChange: 1 } as const;

/** The first byte of a request that can raise the revision: a put, a delete, a transaction, or the end of a lease. */
const WRITE_TAGS = [4, 5, 6, 9].map((field) => field * 8 + 2);

export function parseIdentity(data: Buffer): Identity {
  const metadata = new Message(data);
  return { memberId: metadata.id(1), clusterId: metadata.id(2) };
}

/** What a run of records adds up to. It keeps positions and changes of members, alarms and authentication. */
export class RaftLog {
  identity: Identity | null = null;
  state: HardState = { term: 0, vote: '0', commit: 0 };
  last: LogPosition | null = null;
  /** Raft snapshots that the log vouches for. */
  readonly markers: LogPosition[] = [];
  readonly changes: (MemberChange & { index: number })[] = [];
  readonly alarms: (AlarmChange & { index: number })[] = [];
  readonly authSwitches: { isEnabled: boolean; index: number }[] = [];
  /** A snapshot from the leader that replaces the log, but that no later record has confirmed yet. */
  received: LogPosition | null = null;
  /** Entries that cannot raise the revision. They are far fewer than the writes. */
  private readonly nonWrites: { index: number }[] = [];
  /** The first entry of each term. */
  private readonly terms: LogPosition[] = [];

  /** `firstIndex` is the index in the name of the first segment that is read. */
  constructor(readonly firstIndex: number) {}

  /** The index from which the log has no gap. */
  get start(): number {
    return this.terms[0]?.index ?? this.firstIndex;
  }

  add(type: number, data: Buffer): void {
    switch (type) {
      case RecordType.entry:
        return this.addEntry(new Message(data));
      case RecordType.state:
        return this.addState(new Message(data));
      case RecordType.snapshot:
        return this.addMarker(new Message(data));
      case RecordType.metadata:
        return this.addIdentity(parseIdentity(data));
      default:
        throw new Unreadable('A record is of an unknown kind.');
    }
  }

  copy(): RaftLog {
    return Object.assign(new RaftLog(this.firstIndex), structuredClone(this));
  }

  acceptReceived(): void {
    if (!this.received) return;
    this.last = this.received;
    this.truncate(0);
    this.terms.push(this.received);
    this.received = null;
  }

  /** Entries in segments that were not read count as writes. */
  writesAfter(applied: number): number {
    const entries = Math.max(0, (this.last?.index ?? 0) - applied);
    return entries - this.nonWrites.filter(({ index }) => index > applied).length;
  }

  termAt(index: number): number | null {
    if (!this.last || index > this.last.index) return null;
    return this.terms.findLast((first) => first.index <= index)?.term ?? null;
  }

  /** Forgets the entries from this index on. */
  private truncate(index: number): void {
    for (const list of [this.terms, this.changes, this.alarms, this.authSwitches, this.nonWrites]) {
      while ((list.at(-1)?.index ?? -1) >= index) list.pop();
    }
  }

  private addIdentity(identity: Identity): void {
    this.identity ??= identity;
    if (identity.clusterId !== this.identity.clusterId || identity.memberId !== this.identity.memberId) {
      throw new Unreadable('Its segments belong to different members.');
    }
  }

  private addState(state: Message): void {
    this.state = { term: state.number(1), vote: state.id(2), commit: state.number(3) };
    if (this.received && this.state.commit >= this.received.index) this.acceptReceived();
  }

  private addMarker(message: Message): void {
    const marker = { term: message.number(2), index: message.number(1) };
    this.markers.push(marker);
    const isOwn = marker.index === 0 || marker.index < this.start || this.termAt(marker.index) === marker.term;
    if (!isOwn) this.received = marker;
  }

  private addEntry(entry: Message): void {
    const position = { term: entry.number(2), index: entry.number(3) };
    const { term, index } = position;
    // Any other entry means that etcd crashed before it took the snapshot over, and went on with its old log.
    if (this.received?.index === index - 1) this.acceptReceived();
    this.received = null;
    if (this.last && index > this.last.index + 1) {
      throw new Unreadable(`Entries ${this.last.index + 1} to ${index - 1} are missing.`);
    }
    // A new leader overwrites what the old one never committed.
    this.truncate(index);
    if (this.terms.at(-1)?.term !== term) this.terms.push(position);
    this.last = position;

    const type = entry.number(1);
    if (type > EntryType.confChange) throw new Unreadable('An entry is of an unknown kind.');
    const data = entry.bytes(4);
    if (type === EntryType.normal && WRITE_TAGS.includes(data[0] ?? 0)) return;
    this.nonWrites.push({ index });
    if (type === EntryType.confChange) return void this.changes.push({ ...parseConfChange(data), index });
    const announcement = parseAnnouncement(data);
    if (announcement) this.changes.push({ ...announcement, index });
    const alarm = parseAlarmRequest(data);
    if (alarm) this.alarms.push({ ...alarm, index });
    const isEnabled = parseAuthSwitch(data);
    if (isEnabled !== null) this.authSwitches.push({ isEnabled, index });
  }
}
