import type { Instance, Membership } from '../../../shared/model';
import { Gateway } from '../../etcd/gateway';
import { supervisorOf } from '../../supervisors';
import { waitWithLogs, type Scope, type Wait } from '../work';

export function gatewayOf(scope: Scope, member: Instance, patienceSeconds?: number): Gateway {
  return new Gateway(scope.shell(member.host), member, patienceSeconds);
}

/** Waits for a member, and if that fails, puts the end of its log into the journal. */
export function waitForMember<T>(scope: Scope, member: Instance, ...wait: Wait<T>): Promise<T> {
  return waitWithLogs(scope, member.host, supervisorOf(member).logTail(15), ...wait);
}

/** The member list, if this member is the leader. One that does not answer is not. */
export async function membersLedBy(scope: Scope, member: Instance): Promise<Membership['members'] | null> {
  const gateway = gatewayOf(scope, member);
  const [status, membership] = await Promise.all([gateway.status(), gateway.membership()]).catch(() => []);
  return status && status.leaderId === membership?.memberId ? membership.members : null;
}
