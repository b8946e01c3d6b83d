import { clockSkew } from '../../diagnosis/rules/clock-skew';
import type { Action, HostFacts } from '../../model';
import { isCore, SET_CLOCK } from '../../queries/clock';
import type { Draft } from '../draft';

const ISSUING: readonly Action['kind'][] = ['renew-certificates', 'issue-certificates', 'join-control-plane'];

/** Why no certificate may be issued for these hosts. A wrong clock on a host that has no part in it is no reason. */
export function clockObstacle(draft: Draft, hosts: readonly (string | null)[]): string | null {
  const matters = (host: HostFacts): boolean => hosts.includes(host.name) || (isCore(host) && !draft.isGone(host.name));
  const found = draft
    .findingsOf(clockSkew)
    .find(({ subjects, severity }) => (subjects.length > 0 ? subjects.some(matters) : severity !== 'warning'));
  return found ? `${found.summary} ${found.repair} As root on a host: ${SET_CLOCK}` : null;
}

/** A certificate that is dated by a wrong clock is turned down by every right one. */
export function refuseWrongClocks(draft: Draft): void {
  const hosts = draft.plan.steps.filter(({ action }) => ISSUING.includes(action.kind)).map(({ host }) => host);
  const obstacle = hosts.length > 0 && clockObstacle(draft, hosts);
  if (obstacle) draft.refuse(`No certificate is issued while the clocks disagree. ${obstacle}`);
}
