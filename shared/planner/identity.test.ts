import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assess } from '../diagnosis/assess';
import { verdictOf } from '../diagnosis/verdict';
import { aKubernetesCluster } from '../testing/kubernetes';
import { anInventoryHost, secondsIn } from '../testing/scenario';
import { aSurvey, type Condition } from '../testing/survey';
import { planRecovery } from './plan';

const inventoryOf = (hosts, listed = ['n1', 'n2', 'n3']) => ({
  ...{ path: '/srv/hosts.ini', name: 'prod', certificateNames: [] },
  hosts: hosts.map(({ name }) => anInventoryHost(name, { roles: listed.includes(name) ? ['etcd'] : [] })),
});

/** n7 and n8, further ahead, with a force flag and a backup. */
function anotherCluster(n7: Condition = 'up', n8: Condition = 'up') {
  const hosts = aSurvey({ n7, n8 }, { n7: 9000, n8: 9000 });
  for (const { etcd, backups } of hosts) {
    backups.push({ path: '/var/backups/other.db', bytes: 1, revision: 9000, modifiedAt: secondsIn(0) } as never);
    etcd[0].forceFlagIn = ['/etc/etcd.env'];
    if (etcd[0].membership) etcd[0].membership.clusterId = 'b0b';
    if (etcd[0].process === 'stopped') etcd[0].process = 'crashing';
  }
  return hosts;
}

const condition = fc.constantFrom<Condition>('up', 'up', 'stopped', 'wiped', 'damaged', 'unreachable');
const name = fc.constantFrom('n1', 'n2', 'n3', 'n4', 'n5');
const incident = fc.record({
  ours: fc.tuple(condition, condition, condition),
  theirs: fc.tuple(fc.constantFrom<Condition>('up', 'stopped'), fc.constantFrom<Condition>('up', 'stopped', 'wiped')),
  misaddressed: fc.option(fc.tuple(name, fc.constantFrom('n1', 'n2', 'n3', 'n4', 'n7')), { freq: 3 }),
  replacements: fc.shuffledSubarray([null, null, null, 'n4', 'n5', 'n7'], { minLength: 3 }),
});

test('no step lands on an alias or on another cluster, and neither is offered', () => {
  let planned = 0;
  fc.assert(
    fc.property(incident, ({ ours: [n1, n2, n3], theirs, misaddressed, replacements }) => {
      const real = [...aSurvey({ n1, n2, n3, n4: 'spare', n5: 'spare' }), ...anotherCluster(...theirs)];
      const [alias, target] = misaddressed ?? [];
      const answering = real.find((host) => host.name === target && host.name !== alias && host.system);
      const hosts = real.map((host) => (answering && host.name === alias ? { ...answering, name: alias } : host));
      const seen = assess(inventoryOf(hosts), hosts);
      expect(assess(seen.inventory, seen.hosts)).toEqual(seen);
      expect(seen.clusters[0].id).not.toBe('b0b');

      const lost = seen.clusters[0].members.filter(({ state }) => state === 'unreachable');
      const gone = lost.map(({ host }, at) => ({ host: host!, replacement: replacements[at] }));
      const plan = planRecovery(seen, { gone, confirmOff: true, acceptDataLoss: true });
      const used = [
        ...plan.steps.flatMap(({ host, skip }) => (skip ? [] : host)),
        ...plan.sources.map(({ place }) => place.host),
        ...plan.decisions.flatMap((decision) => (decision.kind === 'gone' ? decision.replacements : [])),
      ];
      expect(used.filter((host) => host && ['n7', 'n8', answering && alias].includes(host))).toEqual([]);
      if (plan.steps.length > 0) planned++;
    }),
    { seed: 11, numRuns: 200 },
  );
  expect(planned).toBeGreaterThan(50);
});

test('the roles, or the host that was given, decide which cluster is meant', () => {
  const hosts = [...aSurvey({ n1: 'stopped', n2: 'stopped', n3: 'stopped' }), ...anotherCluster()];
  const meant = (inventory) => assess(inventory, hosts).clusters[0].members.map(({ host }) => host);
  expect(meant(inventoryOf(hosts))).toEqual(['n1', 'n2', 'n3']);
  expect(meant(inventoryOf(hosts, ['n8']))).toEqual(['n7', 'n8']);
  expect(meant(inventoryOf(hosts, []))).toEqual([]);
  expect(meant(inventoryOf(hosts, ['n1', 'n7']))).toEqual([]);

  const discovered = inventoryOf(hosts, ['n1', 'n2', 'n3', 'n7', 'n8']);
  discovered.hosts[3].isGiven = true;
  expect(meant(discovered)).toEqual(['n7', 'n8']);
});

test('a former member without data, which knew only earlier members, does not outvote the cluster', () => {
  const [, former] = aSurvey({ n1: 'unreachable', n2: 'wiped' });
  const hosts = [former, ...aSurvey({ n3: 'up' })];
  const inventory = inventoryOf([{ name: 'n1' }, ...hosts]);
  expect(verdictOf(assess(inventory, hosts))).toBe('healthy');
  former.system.leftovers.cas = ['BB:02'];
  expect(assess(inventory, hosts).states).toContainEqual({ name: 'n3', state: 'foreign' });
});

test('another cluster does not stand in for one that is out of reach', () => {
  const hosts = [...aSurvey({ n1: 'unreachable', n2: 'unreachable', n3: 'unreachable' }), ...anotherCluster()];
  const seen = assess(inventoryOf(hosts), hosts);
  expect([verdictOf(seen), planRecovery(seen, { gone: [] }).steps]).toEqual(['unknown', []]);
  expect(seen.headline).toContain('n1 did not answer');
});

test("a worker keeps its place beside an etcd of its own, and another cluster's node has none", () => {
  const shape = { etcd: { n1: 'up', n2: 'up', n3: 'up' }, workers: { w7: 'up', w9: 'up' } } as const;
  const { inventory, hosts } = aKubernetesCluster(shape);
  hosts[3].etcd = anotherCluster()[0].etcd;
  hosts[4].system!.leftovers.cas = ['BB:02'];
  inventory.hosts[4].roles = [];
  const seen = assess(inventory, hosts);
  expect(seen.states.slice(3).map(({ state }) => state)).toEqual(['healthy', 'foreign']);
  expect([verdictOf(seen), planRecovery(seen, { gone: [] }).steps]).toEqual(['healthy', []]);
});
