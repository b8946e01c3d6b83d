import { problemsIn } from '../diagnosis/verdict';
import type { Finding } from '../model/assessment';
import { canRun } from '../model/plan';
import { alarmed, blockedLinks, dataWithoutService, etcdOn, labelOf, membersIn, votersAmong } from '../queries/etcd';
import { fullFileSystems } from '../queries/space';
import { listOf } from '../words';
import type { Case, ReachableMember } from './cases';
import type { Draft } from './draft';

function everyProblem(findings: readonly Finding[]): Finding[] {
  return problemsIn(findings).flatMap((finding) => [finding, ...everyProblem(finding.symptoms)]);
}

/**
 * A full disk or a blocked port is for the operator to mend. A member that it keeps from serving is left as it is
 * where the rest can be repaired without it. Otherwise nothing is begun that would only fail half-way.
 */
export function weighBlockers(draft: Draft, found: Case): void {
  const { assessment } = draft;
  const { cluster, course, intact, emptied, gone } = found;
  const isFull = ({ host }: ReachableMember): boolean => {
    const etcd = etcdOn(assessment, cluster.key, host);
    return etcd !== undefined && fullFileSystems(etcd).length > 0;
  };
  const links = blockedLinks(assessment, cluster);
  const isCutOff = ({ host }: ReachableMember): boolean => links.some(({ from, to }) => from === host || to === host);
  const affected = [...intact, ...emptied].filter((member) => isFull(member) || isCutOff(member));
  if (affected.length === 0) return;

  const down = affected.filter(({ state }) => state !== 'serving');
  const others = votersAmong([...intact.filter((one) => !down.includes(one)), ...membersIn(cluster, 'alive-to-peers')]);
  const joins = course !== 'mend' || emptied.length > 0 || gone.some(({ replacement }) => replacement);
  const isBlocked =
    (joins && (down.length > 0 || links.length > 0)) ||
    (alarmed(assessment, cluster, 'NOSPACE').length > 0 && (down.length > 0 || affected.some(isFull))) ||
    others.length < cluster.votersNeeded;
  if (!isBlocked) {
    found.intact = intact.filter((member) => !down.includes(member));
    found.untouched.push(...down);
    return;
  }
  for (const { id, cluster: key, summary, repair } of everyProblem(assessment.findings)) {
    if (key === cluster.key && (id === 'disk-full' || id === 'peer-blocked')) draft.refuse(`${summary} ${repair}`);
  }
}

/** Putting a file back is milder than anything that a plan could do without it. */
export function refuseWithoutService(draft: Draft, { cluster, untouched, course }: Case): void {
  const stranded = untouched.filter((member) => dataWithoutService(draft.assessment, cluster, member)).map(labelOf);
  if (stranded.length === 0 || (course === 'mend' && membersIn(cluster, 'stopped').length > 0)) return;
  draft.refuse(
    `etcd's data is still on ${listOf(stranded)}, but its unit or manifest is missing. Put that back, then look again.`,
  );
}

/** A problem that comes with commands has advice and no repair, so a run cannot end with the cluster whole. */
export function noteAdvice(draft: Draft): void {
  if (!canRun(draft.plan) || !draft.plan.steps.some((step) => step.changes)) return;
  const gone = draft.cases.flatMap((found) => found.gone.map(({ member }) => labelOf(member)));
  for (const { hosts, summary, repair, commands } of everyProblem(draft.assessment.findings)) {
    if (commands.length === 0 || (hosts.length > 0 && hosts.every((host) => gone.includes(host)))) continue;
    draft.plan.incomplete = true;
    draft.risk(`This is left as it is: ${summary}`);
    draft.plan.followUps.push({
      host: hosts[0] ?? null,
      text: `${summary} ${repair}`,
      command: commands[0] ?? null,
      urgent: false,
    });
  }
}
