import { refusal } from '../../../shared/errors';
import type { Instance, Membership } from '../../../shared/model';
import { Gateway } from '../../etcd/gateway';
import { supervisorOf } from '../../supervisors';
import { Obstacle, waitWithLogs, type Scope, type Wait } from '../work';
import { readSign, REMOVED, whyNotComing, type Sign } from './crashes';

const SIGN_EVERY_MS = 2000;

export function gatewayOf(scope: Scope, member: Instance, patienceSeconds?: number): Gateway {
  return new Gateway(scope.shell(member.host), member, patienceSeconds);
}

/** Waits for a member, unless it keeps crashing. If that fails, the end of its log goes into the journal. */
export function waitForMember<T>(scope: Scope, member: Instance, ...[what, attempt, timeoutMs]: Wait<T>): Promise<T> {
  const began = Date.now();
  const signs: Sign[] = [];
  const watchful: typeof attempt = async () => {
    if (Date.now() - (signs.at(-1)?.at ?? began) > SIGN_EVERY_MS) {
      signs.push(await readSign(scope.shell(member.host), member));
      const reason = whyNotComing(member, signs);
      const advice =
        'A peer no longer lists it, as after force-new-cluster there. Reach every member, then make a new plan.';
      if (reason && REMOVED.test(reason)) throw refusal(reason, advice);
      if (reason) throw new Obstacle('failed', reason);
    }
    return attempt();
  };
  return waitWithLogs(scope, member.host, supervisorOf(member).logTail(15), what, watchful, timeoutMs);
}

/** The member list, if this member is the leader. One that does not answer is not. */
export async function membersLedBy(scope: Scope, member: Instance): Promise<Membership['members'] | null> {
  const gateway = gatewayOf(scope, member);
  const [status, membership] = await Promise.all([gateway.status(), gateway.membership()]).catch(() => []);
  return status && status.leaderId === membership?.memberId ? membership.members : null;
}
