import type { Instance, Membership } from '../../../shared/model';
import { Gateway } from '../../etcd/gateway';
import { supervisorOf } from '../../supervisors';
import type { Scope } from '../work';

export function gatewayOf(scope: Scope, member: Instance, patienceSeconds?: number): Gateway {
  return new Gateway(scope.shell(member.host), member, patienceSeconds);
}

/** Waits for a member, and if that fails, puts the end of its log into the journal. */
export async function waitForMember<T>(
  scope: Scope,
  member: Instance,
  what: string,
  attempt: () => Promise<T | false>,
  timeoutMs?: number,
): Promise<T> {
  try {
    return await scope.waitFor(what, attempt, timeoutMs);
  } catch (error) {
    await scope.run(member.host, supervisorOf(member).logTail(15)).catch(() => {});
    throw error;
  }
}

/** The member list, if this member is the leader. One that does not answer is not. */
export async function membersLedBy(scope: Scope, member: Instance): Promise<Membership['members'] | null> {
  const gateway = gatewayOf(scope, member);
  const [status, membership] = await Promise.all([gateway.status(), gateway.membership()]).catch(() => []);
  return status && status.leaderId === membership?.memberId ? membership.members : null;
}
