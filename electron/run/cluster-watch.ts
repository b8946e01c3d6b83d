import { isAlive } from '../../shared/diagnosis/clusters';
import type { RunState } from '../../shared/journal/fold';
import {
  dataPaths,
  peerUrls,
  shareUrl,
  type ClusterKey,
  type EtcdCluster,
  type Instance,
  type Member,
  type PeerProbe,
} from '../../shared/model';
import { factsOf } from '../../shared/queries/etcd';
import { traitsOf } from '../../shared/queries/supervisors';
import { readDisk } from '../etcd/disk';
import { probePeers } from '../etcd/peers';
import { UnreachableError, type Fleet } from '../ssh/types';
import { instancesOf } from './hosts';
import { LinkWatch } from './link-watch';
import { LOOK_SECONDS, lookScript, parseLook, type Look } from './look';
import { pictureOf, type Sighting } from './picture';

/** After this long without an answer, the peers are asked too. */
const LATE_MS = 900;
/** After this long, the last look no longer counts. */
const OVERDUE_MS = LOOK_SECONDS * 1000 + 900;
const RECONNECT_MS = 5000;
/** A login that is turned down is not tried again, since that can lock the account. */
const PASSING = ['no-answer', 'no-route', 'refused', 'connection-lost', 'bastion'];

/** A question that is put again and again, one at a time. */
class Poll<Answer> {
  answer: Answer | null = null;
  /** When the question was put that was last answered, or failed. */
  askedAt = 0;
  pendingSince: number | null = null;

  get waitedMs(): number {
    return Date.now() - (this.pendingSince ?? Date.now());
  }

  ask(since: number, question: () => Promise<Answer | null>, then: () => void): void {
    if (this.pendingSince !== null || this.askedAt >= since) return;
    const askedAt = (this.pendingSince = Date.now());
    void question()
      .catch(() => null)
      .then((answer) => {
        Object.assign(this, { answer, askedAt, pendingSince: null });
        then();
      });
  }
}

class HostPoll extends Poll<Look> {
  misses = 0;
  /** Set while SSH fails: when to try it again. */
  retryAt: number | null = null;

  get isQuiet(): boolean {
    return this.retryAt !== null || this.waitedMs > OVERDUE_MS;
  }

  get look(): Look | null {
    return this.isQuiet ? null : this.answer;
  }
}

/** Keeps what is known of one etcd cluster's members. Its scripts only read, so they go around the lock. */
export class ClusterWatch {
  /** When the member list was last read. Until then it is the journal's. */
  listedAt = 0;
  private list: { clusterId: string | null; members: Member[] };
  private instances: Instance[] = [];
  private readonly looks = new Map<string, HostPoll>();
  private readonly probes = new Map<string, Poll<PeerProbe>>();
  readonly key: ClusterKey;
  readonly links: LinkWatch;

  constructor(
    private readonly fleet: Fleet,
    private readonly state: RunState,
    { key, id, members }: EtcdCluster,
    private readonly gone: readonly string[],
    private readonly onNews: () => void,
  ) {
    this.key = key;
    this.links = new LinkWatch(fleet);
    this.list = { clusterId: id, members };
  }

  /** Asks about each member that was not asked about since then. */
  ask(since: number): void {
    const { steps, choices } = this.state;
    const swaps = [...steps.values()].filter(({ step }) => step.action.kind === 'swap');
    // Where members disagree on the list, that of the member whose data is kept wins.
    const kept = [choices.keep, ...swaps.map(({ step }) => step.host)];
    this.instances = instancesOf(this.state)
      .filter(({ cluster, host }) => cluster === this.key && !this.gone.includes(host))
      .sort((a, b) => Number(kept.includes(b.host)) - Number(kept.includes(a.host)));
    const listed = this.list.members.map((member) => this.hostOf(member));
    const watched = this.instances.filter(({ host }) => listed.includes(host) || kept.includes(host));
    for (const instance of watched) this.look(instance, since);
    this.links.ask(this.picture(), this.instances);

    const witness = watched.find(
      ({ host }) => !this.looks.get(host)?.isQuiet && this.looks.get(host)?.look?.hasData !== false,
    );
    for (const member of this.list.members) {
      const poll = this.pollOf(member);
      if (poll && !poll.isQuiet && poll.waitedMs < LATE_MS) this.probes.delete(member.id);
      else this.probe(member, witness?.host === this.hostOf(member) ? this.otherThan(witness) : witness, since);
    }
  }

  private otherThan(instance: Instance): Instance | undefined {
    return this.instances.find((other) => other !== instance && this.looks.get(other.host)?.look?.hasData);
  }

  private look(instance: Instance, since: number): void {
    const poll = this.looks.get(instance.host) ?? new HostPoll();
    this.looks.set(instance.host, poll);
    if (Date.now() < (poll.retryAt ?? 0)) return;
    const question = async (): Promise<Look | null> => {
      try {
        const { stdout } = await this.fleet.shell(instance.host).exec(lookScript(instance).text);
        const look = parseLook(stdout.toString());
        poll.misses = look.status && !look.hasRead ? poll.misses + 1 : 0;
        poll.retryAt = null;
        return look;
      } catch (error) {
        if (!(error instanceof UnreachableError)) return null;
        poll.retryAt = PASSING.includes(error.failure.cause) ? Date.now() + RECONNECT_MS : Infinity;
        return null;
      }
    };
    poll.ask(since, question, () => {
      this.readList();
      this.onNews();
    });
  }

  private probe(member: Member, witness: Instance | undefined, since: number): void {
    const poll = this.probes.get(member.id) ?? new Poll<PeerProbe>();
    this.probes.set(member.id, poll);
    const question = async (): Promise<PeerProbe | null> => {
      const probes = witness ? await probePeers(this.fleet.shell(witness.host), witness, member.peerUrls) : [];
      return probes.find(isAlive) ?? probes[0] ?? null;
    };
    poll.ask(since, question, this.onNews);
  }

  private readList(): void {
    const polls = this.instances
      .flatMap(({ host }) => this.looks.get(host) ?? [])
      .filter(({ look }) => look?.membership);
    const best = polls.find(({ look }) => look?.hasRead) ?? polls[0];
    if (!best?.look?.membership || best.askedAt < this.listedAt) return;
    this.list = best.look.membership;
    this.listedAt = best.askedAt;
  }

  /** An etcd without a quorum may answer nobody, and a swap or its undo has changed the list on its disk. */
  async readListFromDisk(since: number): Promise<void> {
    const swap = [...this.state.steps.values()].find(
      ({ step: { action }, attempts }) => action.kind === 'swap' && action.member.cluster === this.key && attempts[0],
    );
    const source = this.instances.find(({ host }) => host === swap?.step.host && this.looks.get(host)?.look?.hasData);
    if (!source || this.listedAt >= since) return;
    const disk = await readDisk(this.fleet.shell(source.host), dataPaths(source)).catch(() => null);
    if (disk?.membership) [this.list, this.listedAt] = [disk.membership, Date.now()];
  }

  private hostOf({ id, name, peerUrls: urls }: Member): string | null {
    const { assessment, plan } = this.state;
    const before = assessment.clusters.find(({ key }) => key === this.key)?.members ?? [];
    const after = plan.after.find(({ cluster }) => cluster === this.key)?.members ?? [];
    return (
      before.find((member) => member.id === id)?.host ??
      this.instances.findLast((instance) => shareUrl(peerUrls(instance), urls))?.host ??
      after.find((member) => member.name === name)?.host ??
      null
    );
  }

  private pollOf(member: Member): HostPoll | undefined {
    return this.looks.get(this.hostOf(member) ?? '');
  }

  private sighting(member: Member): Sighting {
    const [host, poll] = [this.hostOf(member), this.pollOf(member)];
    const wasCutOff = this.gone.includes(host ?? '') || Boolean(factsOf(this.state.assessment, host)?.failure);
    return {
      member,
      host,
      look: poll?.look ?? null,
      misses: poll?.misses ?? 0,
      isCutOff: poll ? poll.retryAt !== null : wasCutOff,
      probe: this.probes.get(member.id)?.answer ?? null,
    };
  }

  /** Whether each member has been looked at since then, or else its peers have been asked. */
  isSeenSince(since: number): boolean {
    return this.list.members.every((member) => {
      const poll = this.pollOf(member);
      return poll && !poll.isQuiet ? poll.askedAt >= since : Boolean(this.probes.get(member.id)?.askedAt);
    });
  }

  picture(): EtcdCluster {
    const sightings = this.list.members.map((member) => this.sighting(member));
    return pictureOf(this.key, this.list.clusterId, sightings);
  }

  /** Hosts that the run was using, and that neither SSH nor a peer reaches any more. */
  deadHosts(): string[] {
    return this.list.members.flatMap((member) => {
      const { host, isCutOff, probe } = this.sighting(member);
      return host && this.looks.has(host) && isCutOff && probe && !isAlive(probe) ? host : [];
    });
  }

  /** Whether a member is on its way up, in a cluster that can then serve. */
  isSettling(): boolean {
    const { members, votersNeeded } = this.picture();
    const coming = members.filter(({ host, state }) => {
      const [instance, look] = [this.instances.find((one) => one.host === host), this.looks.get(host ?? '')?.look];
      const isDue = instance && traitsOf(instance).followsKubelet && look && !look.isHeld;
      return state === 'running' || (state === 'stopped' && isDue);
    });
    const up = members.filter(({ state }) => state === 'serving' || state === 'alive-to-peers');
    return coming.length > 0 && coming.length + up.length >= votersNeeded;
  }
}
