import type { Alarm } from '../../../shared/model';
import { Message } from './protobuf';

/** etcd keeps an alarm for each member that raised it, until that very one is lifted. */
export interface AlarmChange {
  memberId: string;
  alarm: Alarm;
  isRaised: boolean;
}

const KINDS: Partial<Record<number, Alarm>> = { 1: 'NOSPACE', 2: 'CORRUPT' };
const Action = { activate: 1, deactivate: 2 } as const;
const REQUEST_FIELD = 10;

/** A key of the database's `alarm` bucket. */
export function parseStoredAlarm(key: Buffer): AlarmChange[] {
  const stored = new Message(key);
  const alarm = KINDS[stored.number(2)];
  return alarm ? [{ memberId: stored.id(1), alarm, isRaised: true }] : [];
}

/** A log entry's data. Null for any other request, and for one that only lists the alarms. */
export function parseAlarmRequest(data: Buffer): AlarmChange | null {
  if (data[0] !== REQUEST_FIELD * 8 + 2) return null;
  const request = new Message(data).message(REQUEST_FIELD);
  const [action, alarm] = [request.number(1), KINDS[request.number(3)]];
  const isChange = action === Action.activate || action === Action.deactivate;
  return alarm && isChange ? { memberId: request.id(2), alarm, isRaised: action === Action.activate } : null;
}

export function alarmsAfter(changes: readonly AlarmChange[]): Alarm[] {
  const latest = new Map(changes.map((change) => [`${change.alarm} ${change.memberId}`, change]));
  return [...new Set([...latest.values()].flatMap(({ alarm, isRaised }) => (isRaised ? alarm : [])))];
}
