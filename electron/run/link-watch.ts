import type { EtcdCluster, Instance, MemberView } from '../../shared/model';
import { labelOf, votersAmong } from '../../shared/queries/etcd';
import { portIn } from '../../shared/queries/kubernetes/addresses';
import { listOf } from '../../shared/words';
import { probePeers } from '../etcd/peers';
import type { Fleet } from '../ssh/types';

/** Most members serve within this, and are never probed. */
const STALLED_MS = 3000;
/** A packet may get lost once. */
const PROBES_IN_A_ROW = 2;

const runs = ({ state }: MemberView): boolean => state === 'running' || state === 'serving';

/** Finds the members that run, and cannot serve because their peer traffic is dropped. */
export class LinkWatch {
  private readonly stalled = new Map<string, { since: number; isProbing: boolean; complaints: string[] }>();

  constructor(private readonly fleet: Fleet) {}

  ask(cluster: EtcdCluster, instances: readonly Instance[]): void {
    // A new member that reaches no peer ends after some seconds, and starts again.
    const waiting = cluster.members.filter(
      ({ state, isLearner }) => state === 'running' || (isLearner && state === 'stopped'),
    );
    for (const host of this.stalled.keys())
      if (!waiting.some((member) => member.host === host)) this.stalled.delete(host);
    for (const member of waiting) {
      const stall = this.stalled.get(labelOf(member)) ?? { since: Date.now(), isProbing: false, complaints: [] };
      this.stalled.set(labelOf(member), stall);
      if (stall.isProbing || Date.now() - stall.since < STALLED_MS) continue;
      stall.isProbing = true;
      void this.whyCutOff(cluster, member, instances)
        .catch(() => null)
        .then((why) =>
          Object.assign(stall, { isProbing: false, complaints: why ? [why, ...stall.complaints.slice(0, 1)] : [] }),
        );
    }
  }

  /** In words, for the first of these hosts that is cut off. */
  complaintAbout(hosts: readonly string[]): string | null {
    return hosts.map((host) => this.stalled.get(host)?.complaints[PROBES_IN_A_ROW - 1]).find(Boolean) ?? null;
  }

  private async whyCutOff(
    cluster: EtcdCluster,
    member: MemberView,
    instances: readonly Instance[],
  ): Promise<string | null> {
    const silentTo = async (from: MemberView, targets: MemberView[]): Promise<MemberView[]> => {
      const witness = instances.find(({ host }) => host === from.host);
      const probes = witness
        ? await probePeers(
            this.fleet.shell(witness.host),
            witness,
            targets.flatMap((one) => one.peerUrls),
          )
        : [];
      return targets.filter((one) =>
        one.peerUrls.every((url) => probes.some((probe) => probe.url === url && probe.answer === 'silent')),
      );
    };
    const others = votersAmong(cluster.members).filter((other) => other !== member);
    const leader = others.find(({ isLeader }) => isLeader);
    // A learner gets its snapshot by a connection that the leader opens.
    const [unreached, unheard] = await Promise.all([
      silentTo(member, others),
      member.isLearner && leader ? silentTo(leader, [member]) : [],
    ]);
    const port = `port ${portIn(member.peerUrls[0] ?? '')}`;
    if (leader && unheard.length > 0)
      return `${labelOf(leader)} cannot reach ${labelOf(member)} on ${port}. Check the firewalls.`;
    const blocked = unreached.filter(runs).map(labelOf);
    const isOutnumbered = cluster.voters - unreached.length < (member.isLearner ? 1 : cluster.votersNeeded);
    return isOutnumbered && blocked.length > 0
      ? `${labelOf(member)} cannot reach ${listOf(blocked)} on ${port}, though etcd runs there. Check the firewalls.`
      : null;
  }
}
