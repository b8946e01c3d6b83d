import type { EtcdCluster, MemberView } from '../model/assessment';
import type { Instance } from '../model/instance';
import type { RestoreSource } from '../model/snapshot';
import { disksMakeQuorum, etcdOn, instanceOn, isAbandoned, labelOf, membersIn, nameOfCluster } from '../queries/etcd';
import { listOf } from '../words';
import { refuseWithoutService, weighBlockers } from './blockers';
import { settleDivergence, settleSplit } from './disputes';
import type { Draft } from './draft';
import { formerMembers } from './former';
import { askAboutGone, goneChoice } from './gone';
import { areVotersBehind, hasNewerDatabase } from './newer-copies';
import { refuseOverUnread } from './unknowns';

/** A member on a host that answers, with its etcd installed. */
export type ReachableMember = MemberView & {
  instance: Instance;
  /** It may have stopped by the time that members are started, whatever its state is now. */
  mayBeDown?: boolean;
};

/** What is to be done with one etcd cluster. */
export interface Case {
  cluster: EtcdCluster;
  /** The prefix of its step ids. */
  path: string;
  /** `mend` keeps the cluster and its quorum. The others start again from one copy of the data. */
  course: 'mend' | 'rebuild' | 'restore';
  /** Members that stay, and whose data is usable. */
  intact: ReachableMember[];
  /** Members whose hosts stay, but whose data must be replaced. */
  emptied: ReachableMember[];
  /** Members that the operator declared gone. */
  gone: { member: MemberView; replacement: string | null }[];
  /** Members that cannot be reached or cannot be helped, and that the plan leaves as they are. */
  untouched: MemberView[];
  /** Set once a restore has its source. */
  restoring?: { on: ReachableMember; source: RestoreSource };
  /** Learners that never started. They have no data and no vote, so they go without a question. */
  abandoned: MemberView[];
  /** Hosts on the other side of a split, for which the kept side has no place. */
  outsiders: ReachableMember[];
  /** Filled in as the steps are planned. */
  result: CaseResult | null;
}

interface CaseResult {
  /** The member that the cluster is asked through, and that others copy from. */
  anchor: Instance;
  /** After these steps the cluster accepts writes. */
  serving: string[];
  /** Every member that Requorum can reach and drives itself, at the end. */
  members: Instance[];
}

export function openCase(draft: Draft, cluster: EtcdCluster): Case {
  const found: Case = {
    cluster,
    path: cluster.key === 'main' ? 'etcd' : 'etcd-events',
    course: courseFor(draft, cluster),
    intact: [],
    emptied: [],
    gone: [],
    untouched: [],
    abandoned: [],
    outsiders: [],
    result: null,
  };
  for (const member of cluster.members) {
    const choice = goneChoice(draft, member);
    const instance = instanceOn(draft.assessment, cluster.key, member.host);
    if (choice) found.gone.push({ member, replacement: choice.replacement });
    else if (isAbandoned(draft.assessment, cluster, member)) found.abandoned.push(member);
    else if (!instance || member.state === 'unknown') found.untouched.push(member);
    else if (['serving', 'running', 'stopped'].includes(member.state)) found.intact.push({ ...member, instance });
    else found.emptied.push({ ...member, instance });
  }
  found.gone.push(...formerMembers(draft, cluster));
  settleSplit(draft, found);
  settleDivergence(draft, found);
  askAboutGone(draft, found);
  refuseOverUnread(draft, found);
  refuseUnsafe(draft, found);
  weighBlockers(draft, found);
  refuseWithoutService(draft, found);
  return found;
}

function courseFor(draft: Draft, cluster: EtcdCluster): Case['course'] {
  if (draft.choices.snapshot && cluster.key === 'main') return 'restore';
  if (cluster.quorum !== 'lost') return 'mend';
  // Starting voters that are behind would let the revision fall.
  if (disksMakeQuorum(cluster) && !areVotersBehind(draft.assessment, cluster)) return 'mend';
  if (!draft.choices.keep && hasNewerDatabase(draft, cluster)) return 'restore';
  return membersIn(cluster, 'running', 'stopped').some((member) => !member.isLearner) ? 'rebuild' : 'restore';
}

function refuseUnsafe(draft: Draft, { cluster, course, intact, emptied }: Case): void {
  if (intact.length + emptied.length === 0) {
    draft.refuse(
      `No host of ${nameOfCluster(cluster)} can be reached and read. Get SSH to at least one, then look again.`,
    );
  }
  const beyondReach = membersIn(cluster, 'alive-to-peers').map(labelOf);
  if (course !== 'mend' && beyondReach.length > 0) {
    draft.refuse(
      `etcd still runs on ${listOf(beyondReach)}, where SSH cannot stop it or read its data. ` +
        'Get SSH working there, or power it off, then look again.',
    );
  }
  for (const { instance } of intact) {
    if (course === 'mend' && etcdOn(draft.assessment, cluster.key, instance.host)?.held) {
      draft.refuse(
        `An unfinished run stopped etcd on ${instance.host}, and its data may have been superseded. ` +
          'Resume or undo that run first. If its journal is lost, see "Holds" in the safety manual.',
      );
    }
  }
}
