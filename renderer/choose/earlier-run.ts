/** What a plan takes over from a run that did not finish, and what the operator may choose instead. */
import type { Assessment, Decision, Place } from '../../shared/model';
import { etcdsIn, hostsOf, labelOf } from '../../shared/queries/etcd';
import { leftOutOf, mayHaveGoneOn, openIntent } from '../../shared/queries/record';

/** The earlier run has taken this host out, so only its replacement is in question. */
export function isTakenOut(assessment: Assessment | null, decision: Decision): boolean {
  if (!assessment || decision.kind !== 'gone') return false;
  const isListed = assessment.clusters[0]?.members.some((member) => labelOf(member) === decision.host);
  return !isListed && !!openIntent(assessment)?.gone.some(({ host }) => host === decision.host);
}

/** Without an answer, the plan does what is recommended. Other optional questions then leave the host as it is. */
export function isInherited(assessment: Assessment | null, decision: Decision): boolean {
  return !!decision.optional && isTakenOut(assessment, decision);
}

/** The hosts that it meant to add, and that are no members yet. */
export function yetToAdd(assessment: Assessment): string[] {
  const members = hostsOf(assessment.clusters[0]?.members ?? []);
  return openIntent(assessment)?.add.filter((host) => !members.includes(host)) ?? [];
}

/** `keep`: hosts that still hold the data that it replaced. `snapshot`: what it had not restored yet. */
export function otherEndings(assessment: Assessment): { keep: string[]; snapshot?: Place } {
  const intent = openIntent(assessment);
  const [main] = assessment.clusters;
  if (!intent || !main || mayHaveGoneOn(assessment, main).length > 0) return { keep: [] };
  const hasSource = intent.clusters.some(({ cluster, source }) => cluster === 'main' && source);
  const leftOut = hasSource ? leftOutOf(assessment, main) : [];
  const keep = hostsOf(
    etcdsIn(assessment, 'main').filter(({ host, membership }) => membership && leftOut.includes(host)),
  );
  const isUndecided =
    keep.length === 0 && main.quorum !== 'held' && !etcdsIn(assessment).some(({ isSwapped }) => isSwapped);
  return { keep, snapshot: isUndecided ? intent.snapshot : undefined };
}
