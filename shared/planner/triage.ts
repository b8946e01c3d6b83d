import type { EtcdCluster } from '../model';
import { disksMakeQuorum, instanceOn, isAbandoned, labelOf, membersIn, nameOfCluster } from '../queries/etcd';
import { mayHaveGoneOn } from '../queries/record';
import { listOf } from '../words';
import { alarmsIn } from './alarms';
import { refuseOverUnread, refuseWithoutService, weighBlockers } from './blockers';
import { settleDivergence, settleSplit } from './conflicting-data';
import type { Draft, Recovery } from './draft';
import { inheritFences } from './fence';
import { alreadyRemoved, askAboutGone } from './gone';
import { areVotersBehind, hasNewerDatabase } from './newer-copies';
import { weighPlannedChanges } from './planned-changes';
import { offerBackup, takeInLastCopy } from './restore';
import { inheritChoices, rejoinLeftOut } from './take-over';

/** Sorts the members by what is to become of them, and settles all that must be known before the first step. */
export function triage(draft: Draft, cluster: EtcdCluster): Recovery {
  const strategy = strategyFor(draft, cluster);
  const recovery: Recovery = {
    cluster,
    path: cluster.key === 'main' ? 'etcd' : 'etcd-events',
    strategy,
    alarms: alarmsIn(draft, cluster, strategy),
    intact: [],
    emptied: [],
    gone: [],
    retiring: [],
    added: [],
    untouched: [],
    abandoned: [],
    outsiders: [],
    result: null,
  };
  sortMembers(draft, recovery);
  if (cluster.key === 'main') {
    inheritChoices(draft, recovery);
    inheritFences(draft, recovery);
    sortMembers(draft, recovery);
  }
  settleSplit(draft, recovery);
  takeInLastCopy(draft, recovery);
  rejoinLeftOut(draft, recovery);
  recovery.gone.push(...alreadyRemoved(draft, cluster));
  settleDivergence(draft, recovery);
  offerBackup(draft, recovery);
  askAboutGone(draft, recovery);
  refuseOverUnread(draft, recovery);
  refuseWithoutService(draft, recovery);
  refuseUnsafe(draft, recovery);
  weighPlannedChanges(draft, recovery);
  weighBlockers(draft, recovery);
  return recovery;
}

function sortMembers(draft: Draft, recovery: Recovery): void {
  const { cluster } = recovery;
  Object.assign(recovery, { intact: [], emptied: [], gone: [], retiring: [], untouched: [], abandoned: [] });
  for (const member of cluster.members) {
    const choice = draft.choices.gone.find(({ host }) => host === labelOf(member));
    const instance = instanceOn(draft.assessment, cluster.key, member.host);
    const intact = instance && ['serving', 'running', 'stopped'].includes(member.state) && { ...member, instance };
    if (choice && intact && draft.choices.retire.includes(choice.host)) {
      recovery.intact.push(intact);
      recovery.retiring.push({ member: intact, replacement: choice.replacement });
    }
    // Not from stuck-learner, which is silent without a quorum.
    else if (
      isAbandoned(draft.assessment, cluster, member) &&
      (!choice?.replacement || choice.replacement === choice.host)
    )
      recovery.abandoned.push(member);
    else if (choice) recovery.gone.push({ member, replacement: choice.replacement });
    else if (!instance || member.state === 'unknown') recovery.untouched.push(member);
    else if (intact) recovery.intact.push(intact);
    else recovery.emptied.push({ ...member, instance });
  }
}

function strategyFor(draft: Draft, cluster: EtcdCluster): Recovery['strategy'] {
  if (draft.choices.snapshot && cluster.key === 'main') return 'restore';
  if (cluster.quorum !== 'lost' && mayHaveGoneOn(draft.assessment, cluster).length === 0) return 'repair';
  // Starting voters that are behind would let the revision fall.
  const mayBeBehind = areVotersBehind(draft.assessment, cluster) || mayHaveGoneOn(draft.assessment, cluster).length > 0;
  if (disksMakeQuorum(cluster) && !mayBeBehind) return 'repair';
  if (!draft.choices.keep && hasNewerDatabase(draft, cluster)) return 'restore';
  return membersIn(cluster, 'running', 'stopped').some((member) => !member.isLearner) ? 'rebuild' : 'restore';
}

function refuseUnsafe(draft: Draft, { cluster, strategy, intact, emptied }: Recovery): void {
  if (intact.length + emptied.length === 0) {
    draft.refuse(
      `No host of ${nameOfCluster(cluster)} can be reached and read. Get SSH to at least one, then look again.`,
    );
  }
  const beyondReach = membersIn(cluster, 'alive-to-peers').map(labelOf);
  if (strategy !== 'repair' && beyondReach.length > 0) {
    draft.refuse(
      `etcd still runs on ${listOf(beyondReach)}, where SSH cannot stop it or read its data. ` +
        'Get SSH working there, or power it off, then look again.',
    );
  }
  for (const host of draft.choices.retire) {
    if (!membersIn(cluster, 'unreachable', 'alive-to-peers', 'unknown').some((member) => labelOf(member) === host))
      continue;
    draft.refuse(
      `${host} cannot be reached and read, so it cannot retire in good order. If it is gone for good, remove it.`,
    );
  }
}
