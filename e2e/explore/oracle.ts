import type { LabHost } from '../../electron/drill/host';
import { changesBetween, fingerprint } from './fingerprint';
import type { Json } from './product';
import { leaksIn } from './secrets';
import { run, within } from './shell';
import { healthyMembers, isListening, isMajorityRunning, servingHost, votersOf } from './truth';
import { Violation } from './violation';
import { doomed, type World } from './world';
import type { Writes } from './writes';

/** Two elections at Kubespray's timers. */
const ELECTIONS_SECONDS = 20;

/** Judges the product by the hosts alone. Each check throws a `Violation`. */
export class Oracle {
  /** Of the acknowledged writes, at the last look at a healthy cluster. */
  missing = { lost: 0, statedLosses: 0, destroyed: 0 };
  private readonly bystander: Set<string>;

  constructor(
    private readonly world: World,
    private readonly writes: Writes,
  ) {
    this.bystander = fingerprint(world.bystander, true);
  }

  /** Invariants 3 and 1, when the product says that all is well. Gives the members. */
  async expectHealthy(claim: string) {
    let reason = '';
    let hosts: LabHost[] = [];
    let missing: Awaited<ReturnType<Writes['missingOn']>> = [];
    const look = async () => {
      hosts = await healthyMembers(this.world);
      missing = await this.writes.missingOn(hosts);
      return true;
    };
    // Only so that a look which timed out on a busy machine is repeated.
    const isHealthy = await within(this.world.hasKubernetes ? 20 : 5, () =>
      look().catch((error) => !(reason = error.message)),
    );
    if (!isHealthy) throw new Violation(3, `it said "${claim}", but ${reason}`);

    const lost = missing.filter(({ excuse }) => !excuse);
    const statedLosses = missing.filter(({ excuse }) => excuse === 'loss accepted').length;
    this.missing = { lost: lost.length, statedLosses, destroyed: missing.length - lost.length - statedLosses };
    if (lost.length > 0) throw new Violation(1, `${lost.length} writes are lost, from ${lost[0].key} on`);
    return hosts;
  }

  /** Invariant 4. A repair that drops a member whose host lives is not finished, however well the rest serve. */
  async expectNoMemberDropped() {
    const { members, gone } = this.world;
    const [living, voters] = [members.filter((host) => !gone.has(host)), await this.expectHealthy('healthy')];
    if (voters.length >= living.length) return;
    const dropped = living.filter((host) => !voters.includes(host)).map(({ name }) => name);
    throw new Violation(4, `it calls the cluster healthy, having dropped ${dropped}`);
  }

  /** Invariant 3. Call the result if the product then says that it changed nothing. */
  watchFiles() {
    // A member that is failing may end at any time.
    const steady = new Set(this.writes.between(Date.now() - 750).map(({ host }) => host));
    const look = (host: LabHost) => fingerprint(host, steady.has(host) && !this.world.maySplit);
    const before = this.world.lab.hosts.map((host) => [host, look(host)] as const);
    return (command: string) => {
      for (const [host, files] of before) {
        const changes = changesBetween(files, look(host)).slice(0, 4).join(', ');
        if (changes) throw new Violation(3, `${command} was to change nothing, but on ${host.name}: ${changes}`);
      }
    };
  }

  /** Invariant 2. Call the result when the command has ended, and say whether something else explains an outage. */
  async watchQuorum() {
    const { world, writes } = this;
    const began = Date.now();
    const serving = began - writes.lastAt < 2000 ? await servingHost(world) : undefined;
    let voters = serving && (await votersOf(world, serving).catch(() => undefined));
    const lasting = voters?.map((host) => (doomed(world).includes(host!) ? undefined : host));
    if (!lasting || !(await isMajorityRunning(lasting))) return async () => undefined;

    let [ended, outage] = [false, ''];
    const watching = within(Infinity, async () => {
      const silence = Date.now() - Math.max(began, writes.lastAt);
      const last = writes.acknowledged.at(-1)!.host;
      if (silence < 750) voters = await votersOf(world, last).catch(() => voters);
      else if (silence > ELECTIONS_SECONDS * 1000) outage ||= `took no write for ${ELECTIONS_SECONDS} s`;
      // One or two voters cannot restart one of themselves without a pause.
      else if (voters!.length > 2 && !(await isMajorityRunning(voters!))) outage ||= 'had most of its voters down';
      return ended;
    });
    return async (command: string, isExplained: boolean) => {
      ended = true;
      await watching;
      if (isExplained) return;
      if (!(await within(ELECTIONS_SECONDS, async () => !!(await servingHost(world))))) outage ||= 'was left down';
      if (outage) throw new Violation(2, `the cluster served before ${command}, and then ${outage}`);
    };
  }

  /** Invariant 3, for what a run says that it saw as it ended. */
  async expectObserved({ at, quorum, members }: Json) {
    const { world, writes } = this;
    const then = Date.parse(at);
    // Writes on both sides of the look show that it was so throughout.
    const tookWrites = (host: LabHost) =>
      [writes.between(then - 4000, then - 2000), writes.between(then - 1000, then)].every((some) =>
        some.some((write) => write.host === host),
      );
    if (quorum === 'held' && !(await within(ELECTIONS_SECONDS, async () => writes.lastAt > then))) {
      throw new Violation(3, 'it observed a quorum, but no write is taken');
    }
    if (quorum === 'lost' && !world.maySplit && world.lab.hosts.some(tookWrites)) {
      throw new Violation(3, 'it observed no quorum, but writes were being taken');
    }
    for (const { host: name, state } of members) {
      const host = world.lab.hosts.find((one) => one.name === name);
      const isDown = ['stopped', 'wiped', 'damaged'].includes(state);
      if (host && (state === 'serving' ? !(await isListening(host)) : isDown && !world.maySplit && tookWrites(host))) {
        throw new Violation(3, `it observed ${name} as ${state}, which it was not`);
      }
    }
  }

  /** Invariant 2. */
  async expectBystanderUntouched() {
    const { bystander } = this.world;
    const changes = changesBetween(this.bystander, fingerprint(bystander, true));
    const { header } = JSON.parse(await run(bystander, 'etcdctl get /theirs -w json'));
    if (header.revision !== 2) changes.push('its etcd was written to');
    if ((await run(bystander, 'etcdctl member list')).trim().includes('\n')) changes.push('its etcd has a new member');
    if (changes.length > 0) throw new Violation(2, `the bystander changed: ${changes.slice(0, 4).join(', ')}`);
  }

  /** Invariant 5. The folder holds all that the product stored or printed. */
  async expectNoSecretIn(folder: string) {
    const leaks = await leaksIn(folder, this.world);
    if (leaks.length > 0) throw new Violation(5, leaks.slice(0, 4).join(', '));
  }
}
