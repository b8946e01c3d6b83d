import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { problemsIn } from '../diagnosis/verdict';
import { canRun, choicesNeeded } from '../model';
import { aKubernetesCluster } from '../testing/kubernetes';
import { addressOf, secondsIn } from '../testing/scenario';
import { assessSurvey, aSurvey } from '../testing/survey';
import { planRecovery } from './plan';

const THREE = { n1: 'up', n2: 'up', n3: 'up' } as const;
const STOPPED = { n1: 'stopped', n2: 'stopped', n3: 'stopped' } as const;
const goneAs = (pairs) => Object.entries(pairs).map(([host, replacement]) => ({ host, replacement }));
const planFor = (hosts, choices = {}) => planRecovery(assessSurvey(hosts), { gone: [], ...choices });
const stepOf = (plan, id) => plan.steps.find((step) => step.id === id);
const needed = (plan) => choicesNeeded(plan).map(({ kind, host }) => [kind, host].join(' ').trim());
const fates = (plan) => plan.after[0].members.map(({ host, fate }) => `${host} ${fate}`);

function ancestors(plan, step) {
  const found = new Set<string>(step.after);
  for (const id of found) for (const earlier of stepOf(plan, id).after) found.add(earlier);
  return found;
}

/** The hosts, with the record that a run of this plan leaves on them. */
function recorded(hosts, plan, { isOpen = true, serial = 4 } = {}) {
  const { intent } = stepOf(plan, 'record/open').action;
  const record = { version: 1, serial, isOpen, run: 'R', operator: 'oncall', at: secondsIn(0), intent };
  return hosts.map((host) => (host.failure ? host : { ...host, record }));
}

function withEtcd(hosts, names, fields) {
  return hosts.map((host) => (names.includes(host.name) ? { ...host, etcd: [{ ...host.etcd[0], ...fields }] } : host));
}

const LOST = aSurvey({ n1: 'up', n2: 'unreachable', n3: 'unreachable', n4: 'spare', n5: 'spare' });
const REBUILD = planFor(LOST, { gone: goneAs({ n2: 'n4', n3: 'n5' }), confirmOff: true });
/** n1 serves alone, as after the swap. */
const alone = (others) => [...aSurvey({ n1: 'up', ...others }), ...LOST.filter(({ failure }) => failure)];

describe('a rebuild that stopped at one voter', () => {
  it('is the only problem, and its replacements join with no choice', () => {
    const hosts = recorded(alone({ n4: 'spare', n5: 'spare' }), REBUILD);
    expect(problemsIn(assessSurvey(hosts).findings).map(({ id }) => id)).toEqual(['unfinished-run']);
    expect([needed(planFor(hosts)), fates(planFor(hosts))]).toEqual([[], ['n1 kept', 'n4 added', 'n5 added']]);
  });

  it.each([
    [{ n2: 'n6' }, ['n1 kept', 'n6 added', 'n5 added']],
    [{ n4: 'n6' }, ['n1 kept', 'n6 added', 'n5 added']],
    [{ n3: null }, ['n1 kept', 'n4 added']],
  ])('takes %j in place of what it had chosen', (gone, expected) => {
    const hosts = recorded(alone({ n4: 'spare', n5: 'spare', n6: 'spare' }), REBUILD);
    expect(fates(planFor(hosts, { gone: goneAs(gone) }))).toEqual(expected);
  });

  it('still lists a question that was answered, so that the answer can be changed', () => {
    const hosts = recorded(alone({ n4: 'spare', n5: 'spare' }), REBUILD);
    expect(planFor(hosts, { gone: goneAs({ n2: null }) }).decisions).toMatchObject([
      { host: 'n2', answered: true },
      { host: 'n3', answered: false, optional: true, recommended: 'n5' },
    ]);
  });

  it('is finished once any member says so', () => {
    const hosts = recorded(aSurvey({ n1: 'up', n4: 'up', n5: 'up' }), REBUILD);
    hosts[2] = { ...hosts[2], record: { ...hosts[2].record, serial: 5, isOpen: false } };
    expect([problemsIn(assessSurvey(hosts).findings), planFor(hosts).steps]).toEqual([[], []]);
  });

  it('is understood by an inventory with other names for the hosts', () => {
    const seen = assessSurvey(recorded(alone({ n4: 'spare', n5: 'spare' }), REBUILD));
    for (const named of [seen.hosts, seen.inventory.hosts, seen.states])
      named.find(({ name }) => name === 'n4').name = 'spare-a';
    expect(fates(planRecovery(seen, { gone: [] }))).toEqual(['n1 kept', 'spare-a added', 'n5 added']);
  });
});

describe('members that a run holds', () => {
  const held = (conditions, source) => {
    const hosts = withEtcd(
      aSurvey(conditions),
      Object.keys(conditions).filter((name) => conditions[name] === 'stopped'),
      { held: true },
    );
    const plan = structuredClone(REBUILD);
    Object.assign(stepOf(plan, 'record/open').action.intent, {
      gone: [],
      former: [],
      clusters: [
        {
          cluster: 'main',
          staying: ['n1', 'n2', 'n3'],
          source,
          sourceUrls: [`https://${addressOf(source ?? '')}:2380`],
        },
      ],
    });
    return source ? recorded(hosts, plan) : hosts;
  };

  it.each([
    ['every member is seen', STOPPED, 'n1'],
    ['every member is seen, and there is no record', STOPPED, null],
    ['the one that is missing was not to get new data', { ...STOPPED, n3: 'unreachable' }, 'n1'],
  ])('are started where %s', (_, conditions, source) => {
    const plan = planFor(held(conditions, source));
    expect([plan.strategy, canRun(plan), plan.losesData]).toEqual(['repair', true, false]);
  });

  it.each([['n3'], [null]])('are not, where a missing one may serve new data (source %s)', (source) => {
    const plan = planFor(held({ ...STOPPED, n3: 'unreachable' }, source));
    expect([plan.strategy, needed(plan)]).toEqual(['rebuild', ['gone n3', 'confirm-off', 'accept-data-loss']]);
  });
});

it('no plan changes the members before its record is written, or closes it before its work is done', () => {
  const condition = fc.constantFrom('up', 'up', 'up', 'unreachable', 'stopped', 'wiped', 'damaged');
  const shapes = fc.record({ n1: condition, n2: condition, n3: condition, add: fc.boolean(), retire: fc.boolean() });
  let recordedPlans = 0;
  const property = fc.property(shapes, ({ add, retire, ...members }) => {
    const gone = Object.keys(members).flatMap((host) =>
      members[host] === 'unreachable' ? { host, replacement: null } : [],
    );
    const choices = {
      gone,
      confirmOff: true,
      acceptDataLoss: true,
      add: add ? ['n4'] : [],
      retire: retire ? ['n1'] : [],
    };
    const plan = planFor(aSurvey({ ...members, n4: 'spare' }), choices);
    if (!plan.steps.some(({ action }) => ['stop', 'remove-member', 'add-learner'].includes(action.kind))) return;
    recordedPlans++;
    expect(new Set(plan.steps.map(({ id }) => id)).size).toBe(plan.steps.length);
    const closedAfter = ancestors(plan, stepOf(plan, 'record/close'));
    for (const [at, step] of plan.steps.entries()) {
      expect(plan.steps.slice(0, at).map(({ id }) => id)).toEqual(expect.arrayContaining(step.after));
      if (step.id.startsWith('record/')) continue;
      if (step.changes) expect(ancestors(plan, step), step.id).toContain('record/open');
      if (!step.optional) expect(closedAfter).toContain(step.id);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(recordedPlans).toBeGreaterThan(100);
});

describe('planned changes', () => {
  const hosts = aSurvey({ ...THREE, n4: 'spare', n5: 'spare' });

  it('let a member leave only once its heir votes, and through another member', () => {
    const plan = planFor(hosts, { retire: ['n1'], add: ['n4'] });
    const removal = stepOf(plan, 'etcd/remove/n1');
    expect([plan.title, removal.host, fates(plan)]).toEqual([
      'Swap n1 for n4',
      'n2',
      ['n2 kept', 'n3 kept', 'n4 added'],
    ]);
    expect([...ancestors(plan, removal)]).toEqual(
      expect.arrayContaining(['etcd/join/n4/promote', 'etcd/hand-over/n1']),
    );
  });

  it.each([
    [{ add: ['n2'] }, 'n2 cannot be added: it is a member already. Choose another host.'],
    [{ add: ['n9'] }, 'n9 cannot be added: it is not among the hosts. Add it first.'],
    [{ retire: ['n4'] }, 'n4 is neither a member nor a control plane'],
    [{ retire: ['n1', 'n2', 'n3'] }, 'That would leave etcd with no member.'],
    [{ retire: ['n1'], gone: goneAs({ n1: null }) }, 'n1 is named twice.'],
  ])('refuse %j', (choices, reason) => {
    expect(planFor(hosts, choices).refusals.join()).toContain(reason);
  });

  it('do not retire a member that cannot be reached', () => {
    expect(planFor(aSurvey({ ...THREE, n3: 'unreachable' }), { retire: ['n3'] }).refusals.join()).toContain(
      'cannot retire in good order',
    );
  });

  it("put an added control plane into the API servers' and the workers' lists", () => {
    const seen = aKubernetesCluster({ etcd: { ...THREE, n4: 'spare' }, workers: { w9: 'up' }, stacked: false });
    const plan = planRecovery(seen, { gone: [], add: ['n4'] });
    const diffOf = (host) =>
      stepOf(plan, `kubernetes/addresses/${host}`)
        .diffs.flatMap(({ lines }) => lines)
        .join('\n');
    expect(stepOf(plan, 'kubernetes/join/n4')).toBeDefined();
    expect(diffOf('n1')).toContain(`,https://${addressOf('n4')}:2379`);
    expect(diffOf('w9')).toMatch(new RegExp(`^\\+\\s*server ${addressOf('n4')}:6443;$`));
  });
});

describe('a record misleads no plan', () => {
  const replaced = (hosts) => planFor(hosts, { gone: goneAs({ n2: 'n4', n3: 'n5' }), confirmOff: true });
  const OLD = (index) =>
    aSurvey({ n1: 'stopped', n2: 'stopped', n3: 'stopped' }, { n1: index, n2: index, n3: index }).slice(1);

  it('where former members return while a later run holds the cluster', () => {
    const current = withEtcd(
      aSurvey({ n1: 'stopped', n4: 'stopped', n5: 'stopped' }, { n1: 5000, n4: 5000, n5: 5000 }),
      ['n1', 'n4', 'n5'],
      { held: true },
    );
    const later = structuredClone(replaced(LOST));
    const { intent } = stepOf(later, 'record/open').action;
    Object.assign(intent, { gone: [], clusters: [{ ...intent.clusters[0], staying: ['n1', 'n4', 'n5'] }] });
    const plan = planFor([...recorded(current, later), ...OLD(100)]);
    expect([fates(plan), plan.losesData]).toEqual([['n1 restarted', 'n4 restarted', 'n5 restarted'], false]);
  });

  it.each([
    [50, []],
    [900, ['accept-data-loss']],
  ])('where former members stand at revision %i, and the cluster at 100', (index, asked) => {
    const current = recorded(aSurvey({ n1: 'up', n4: 'up', n5: 'up' }), REBUILD, { isOpen: false });
    const plan = planFor([...current, ...OLD(index)]);
    expect([plan.title, needed(plan)]).toEqual(['Fence n2 and n3', asked]);
  });

  it("where a second run breaks off too, and the first one's source is still out of sight", () => {
    const hosts = withEtcd(aSurvey({ ...STOPPED, n1: 'unreachable' }), ['n2', 'n3'], { held: true });
    const first = structuredClone(REBUILD);
    Object.assign(stepOf(first, 'record/open').action.intent, { gone: [], former: [] });
    const second = planFor(recorded(hosts, first), {
      gone: goneAs({ n1: null }),
      confirmOff: true,
      acceptDataLoss: true,
    });
    expect(needed(planFor(recorded(hosts, second, { serial: 8 })))).toEqual([
      'gone n1',
      'confirm-off',
      'accept-data-loss',
    ]);
  });

  it('into retiring a member that nobody has named now', () => {
    const hosts = aSurvey({ ...THREE, n4: 'spare' });
    const plan = planFor(recorded(hosts, planFor(hosts, { retire: ['n1'], add: ['n4'] })));
    expect(fates(plan)).toEqual(['n1 kept', 'n2 kept', 'n3 kept', 'n4 added']);
  });

  it('into waiting with an outage for a host that was to be added', () => {
    const adding = planFor(aSurvey({ ...THREE, n4: 'spare' }), { add: ['n4'] });
    const plan = planFor(recorded(aSurvey({ ...STOPPED, n3: 'unreachable', n4: 'spare' }), adding));
    expect([canRun(plan), stepOf(plan, 'record/close'), stepOf(plan, 'record/open').action.intent.add]).toEqual([
      true,
      undefined,
      ['n4'],
    ]);
  });
});

it('a member that seems hung, and answers its peers, is not restarted', () => {
  const hung = { process: 'hung', status: null, quorumProved: false, disk: aSurvey(STOPPED)[1].etcd[0].disk };
  expect(planFor(withEtcd(aSurvey(THREE), ['n2'], hung)).steps).toEqual([]);
});
