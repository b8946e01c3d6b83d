import { hostsOf, nameOfCluster, revisionOf } from '../queries/etcd';
import { controlPlanesIn, hasStackedEtcd } from '../queries/kubernetes/nodes';
import { dueToBeFenced, isControlPlaneNode, mayHoldOwnWrites } from '../queries/non-members';
import { wasTakenOut } from '../queries/record';
import { listOf } from '../words';
import { retireHost } from './cleanup';
import { arrivingIn, reachableIn, type Draft, type Phase, type Recovery } from './draft';

// Former members that have come back with their old data, whichever run or person took them out.

/** The control plane of such a host leaves with its etcd, unless it is still the cluster's and needs no etcd there. */
export function inheritFences(draft: Draft, { cluster }: Recovery): void {
  const { assessment, choices } = draft;
  for (const etcd of dueToBeFenced(assessment, cluster)) {
    const { host } = etcd;
    const isChosen =
      draft.isGone(host) || choices.add.includes(host) || choices.gone.some((one) => one.replacement === host);
    if (isChosen || !controlPlanesIn(assessment).some((plane) => plane.host === host)) continue;
    const stays = isControlPlaneNode(assessment, host) ?? !wasTakenOut(assessment, etcd);
    if (hasStackedEtcd(assessment, host) || !stays) choices.gone.push({ host, replacement: null });
  }
}

export const fenceReturned: Phase = (draft, after) => [
  ...after,
  ...draft.recoveries.flatMap((recovery) => {
    const { cluster, result, path } = recovery;
    if (!result) return [];
    const planned = hostsOf([...reachableIn(recovery), ...recovery.outsiders, ...arrivingIn(recovery)]);
    const returned = dueToBeFenced(draft.assessment, cluster).filter(({ host }) => !planned.includes(host));
    const hasOtherWork = draft.plan.strategy !== 'none';
    return returned.flatMap((etcd) => {
      const { host } = etcd;
      if (recovery.strategy === 'repair' && mayHoldOwnWrites(draft.assessment, etcd)) {
        const doubt = `${host} is no member, but still takes itself for one. Its data, at revision ${revisionOf(etcd) ?? 'unknown'}, may hold writes that ${nameOfCluster(cluster)} lacks.`;
        // No other repair waits for that question.
        if (hasOtherWork && !draft.choices.acceptDataLoss && !draft.isGone(host)) {
          draft.leaveUndone(host, `${doubt} Run Requorum again to fence it.`);
          return [];
        }
        draft.loseData(doubt);
      }
      draft.act('repair', `fence ${listOf(hostsOf(returned))}`);
      if (draft.plan.steps.some(({ id }) => id === `${path}/retire/${host}`)) return [];
      const text = `Keep ${host} off or isolated until its etcd is stopped and its data is set aside.`;
      return retireHost(draft, recovery, host, result.anchor, after, { host, text, command: null, urgent: false });
    });
  }),
];
