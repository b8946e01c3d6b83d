import type { EtcdCluster } from '../model';
import { disksMakeQuorum, etcdOn, instanceOn, isAbandoned, labelOf, membersIn, nameOfCluster } from '../queries/etcd';
import { listOf } from '../words';
import { alarmsIn } from './alarms';
import { refuseOverUnread, refuseWithoutService, weighBlockers } from './blockers';
import { settleDivergence, settleSplit } from './conflicting-data';
import type { Draft, Recovery } from './draft';
import { alreadyRemoved, askAboutGone } from './gone';
import { areVotersBehind, hasNewerDatabase } from './newer-copies';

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
    untouched: [],
    abandoned: [],
    outsiders: [],
    result: null,
  };
  for (const member of cluster.members) {
    const choice = draft.choices.gone.find(({ host }) => host === labelOf(member));
    const instance = instanceOn(draft.assessment, cluster.key, member.host);
    if (choice) recovery.gone.push({ member, replacement: choice.replacement });
    // Not from stuck-learner, which is silent without a quorum.
    else if (isAbandoned(draft.assessment, cluster, member)) recovery.abandoned.push(member);
    else if (!instance || member.state === 'unknown') recovery.untouched.push(member);
    else if (['serving', 'running', 'stopped'].includes(member.state)) recovery.intact.push({ ...member, instance });
    else recovery.emptied.push({ ...member, instance });
  }
  recovery.gone.push(...alreadyRemoved(draft, cluster));
  settleSplit(draft, recovery);
  settleDivergence(draft, recovery);
  askAboutGone(draft, recovery);
  refuseOverUnread(draft, recovery);
  refuseUnsafe(draft, recovery);
  weighBlockers(draft, recovery);
  refuseWithoutService(draft, recovery);
  return recovery;
}

function strategyFor(draft: Draft, cluster: EtcdCluster): Recovery['strategy'] {
  if (draft.choices.snapshot && cluster.key === 'main') return 'restore';
  if (cluster.quorum !== 'lost') return 'repair';
  // Starting voters that are behind would let the revision fall.
  if (disksMakeQuorum(cluster) && !areVotersBehind(draft.assessment, cluster)) return 'repair';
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
  for (const { instance } of intact) {
    if (strategy === 'repair' && etcdOn(draft.assessment, cluster.key, instance.host)?.held) {
      draft.refuse(
        `An unfinished run stopped etcd on ${instance.host}, and its data may have been superseded. ` +
          'Resume or undo that run first. If its journal is lost, see "Holds" in the safety manual.',
      );
    }
  }
}
