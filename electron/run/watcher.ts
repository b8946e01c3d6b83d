import { setTimeout as sleep } from 'node:timers/promises';
import type { Action, EtcdCluster, Step } from '../../shared/model';
import { hostsOf, labelOf, votersAmong } from '../../shared/queries/etcd';
import { agree, listOf } from '../../shared/words';
import type { Fleet } from '../ssh/types';
import { ClusterWatch } from './cluster-watch';
import { memberOf, requiredHosts } from './hosts';
import type { Journal } from './journal';

const PERIOD_MS = 1000;
const LONGEST_ROUND_MS = 5000;

/** A revision changes with every write, and is no news. */
const gist = (clusters: EtcdCluster[]): string =>
  JSON.stringify(clusters, (key, value: unknown) => (key === 'revision' ? null : value));

/** The hosts whose etcd must reach its peers for this action to end. etcd adds no member while one is cut off. */
function hostsAwaited(action: Action, cluster?: EtcdCluster): string[] {
  if (action.kind === 'add-learner' || action.kind === 'join-control-plane') return hostsOf(cluster?.members ?? []);
  if (action.kind === 'prove-cluster') return hostsOf(action.members);
  if ('via' in action) return [action.via.host];
  return ['await-serving', 'catch-up', 'restart', 'prove-write'].includes(action.kind)
    ? hostsOf([memberOf(action) ?? []].flat())
    : [];
}

/** Looks at the members during a pass, whatever the steps are doing, and records each change. */
export class Watcher {
  private readonly watches: ClusterWatch[];
  private timer?: NodeJS.Timeout;
  private recorded = '';

  constructor(
    fleet: Fleet,
    private readonly journal: Journal,
    gone: readonly string[],
  ) {
    const { state } = journal;
    this.watches = state.clusters.map((cluster) => new ClusterWatch(fleet, state, cluster, gone, () => this.record()));
  }

  start(): void {
    const tick = (): void => {
      for (const watch of this.watches) watch.ask(Date.now());
      this.record();
    };
    this.timer = setInterval(tick, PERIOD_MS).unref();
    tick();
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private record(): void {
    if (!this.timer || !this.watches.every((watch) => watch.isSeenSince(1))) return;
    const clusters = this.watches.map((watch) => watch.picture());
    if (gist(clusters) !== this.recorded) this.append(clusters);
  }

  private append(clusters: EtcdCluster[]): void {
    this.recorded = gist(clusters);
    this.journal.append({ type: 'observed', clusters, watched: true });
  }

  /** Records the state as of now. Members that are on their way up get `patienceMs` to serve. */
  async lookNow(patienceMs = 0): Promise<void> {
    const deadline = Date.now() + patienceMs;
    for (;;) {
      await Promise.all(this.watches.map((watch) => this.round(watch)));
      if (Date.now() >= deadline || !this.watches.some((watch) => watch.isSettling())) break;
      await sleep(200);
    }
    this.append(this.watches.map((watch) => watch.picture()));
  }

  private async round(watch: ClusterWatch): Promise<void> {
    const since = Date.now();
    const askAll = async (): Promise<void> => {
      const deadline = Date.now() + LONGEST_ROUND_MS;
      for (watch.ask(since); !watch.isSeenSince(since) && Date.now() < deadline; watch.ask(since)) await sleep(10);
    };
    await askAll();
    await Promise.race([watch.readListFromDisk(since), sleep(LONGEST_ROUND_MS, null, { ref: false })]);
    await askAll();
  }

  deadHosts(): string[] {
    return [...new Set(this.watches.flatMap((watch) => watch.deadHosts()))];
  }

  /** Why nothing that this step waits for can come. A slow host or an election is no such reason. */
  whyHopeless({ host, action }: Step): string | null {
    const { state } = this.journal;
    const dead = this.deadHosts();
    const silent = (hosts: string[]): string =>
      `${listOf(hosts)} ${agree(hosts, 'has', 'have')} gone silent, to SSH and to the other members`;
    const subject = memberOf(action) ?? ('via' in action ? action.via : undefined);

    const watch = this.watches.find(({ key }) => key === (subject?.cluster ?? 'main'));
    const cluster = watch?.picture();
    // A swap brings a member list of its own, and the old one then says nothing.
    const swap = [...state.steps.values()].find(
      ({ step }) => step.action.kind === 'swap' && step.action.member.cluster === watch?.key,
    );
    const swappedAt = swap && Date.parse(swap.attempts.at(-1)?.endedAt ?? '');
    const isListCurrent = watch && (swappedAt === undefined || watch.listedAt > swappedAt);
    const complaint = isListCurrent && watch.links.complaintAbout(hostsAwaited(action, cluster));
    if (complaint) return complaint;
    if (isListCurrent && cluster?.quorum === 'lost') {
      const away = votersAmong(cluster.members).filter((member) => member.state === 'unreachable');
      const lost = away.map(labelOf).filter((name) => dead.includes(name));
      if (lost.length > 0 && cluster.voters - away.length < cluster.votersNeeded) {
        return `${silent(lost)}, so etcd has lost its quorum.`;
      }
    }
    const own = memberOf(action)?.host ?? host ?? '';
    return dead.includes(own) && requiredHosts(state).includes(own) ? `${silent([own])}.` : null;
  }
}
