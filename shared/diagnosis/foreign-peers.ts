import type { EtcdFacts, HostFacts } from '../model';

/** A member that is turned away tries again at once, so an older line is from a matter that has been settled. */
const RECENT_MS = 60_000;

/** The members of another cluster that have just called this one as their peer. etcd does not log their addresses. */
export function foreignPeersCalling({ observedAt, system }: HostFacts, { log }: EtcdFacts): string[] {
  const now = Date.parse(observedAt) + (system?.clockOffsetMs ?? 0);
  const callers = log.flatMap((line) => {
    const at = Date.parse(/\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)/.exec(line)?.[0] ?? '');
    if (!line.includes('request cluster ID mismatch') || now - at > RECENT_MS) return [];
    return /remote-peer-server-name\W+(\w+)/.exec(line)?.[1] ?? '';
  });
  return [...new Set(callers)];
}
