import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canRun, choicesNeeded } from '../model';
import { anUnreachableHost } from '../testing/scenario';
import { assessSurvey, aSurvey, type Condition } from '../testing/survey';
import { planRecovery } from './plan';

const planFor = (conditions, choices = {}, lastIndex = {}) =>
  planRecovery(assessSurvey(aSurvey(conditions, lastIndex)), { gone: [], ...choices });
const replace = (host, replacement) => ({ host, replacement });
const actions = (plan, kind) => plan.steps.filter((step) => step.action.kind === kind);

function ancestors(plan, step) {
  const found = new Set<string>(step.after);
  for (const id of found) for (const earlier of plan.steps.find((one) => one.id === id).after) found.add(earlier);
  return found;
}

const condition = fc.constantFrom<Condition>(
  ...([
    'up',
    'up',
    'up',
    'stopped',
    'unreachable',
    'unreachable',
    'wiped',
    'damaged',
    'alive-to-peers',
    'blank',
  ] as const),
);
const incident = fc
  .constantFrom(1, 3, 3, 5)
  .chain((size) =>
    fc.array(
      fc.record({
        condition,
        index: fc.integer({ min: 90, max: 93 }),
        fate: fc.constantFrom('replace', 'replace', 'remove', 'leave'),
      }),
      {
        minLength: size,
        maxLength: size,
      },
    ),
  )
  .map((members) => {
    const hosts = members.map((member, at) => ({ ...member, name: `n${at + 1}`, spare: `n${at + 11}` }));
    const conditions = Object.fromEntries(
      hosts.flatMap(({ name, spare, condition }) => [
        [name, condition],
        [spare, 'spare'],
      ]),
    );
    const gone = hosts
      .filter(
        ({ condition, fate }) => fate !== 'leave' && ['unreachable', 'alive-to-peers', 'blank'].includes(condition),
      )
      .map(({ name, spare, fate }) => replace(name, fate === 'replace' ? spare : null));
    const lastIndex = Object.fromEntries(hosts.map(({ name, index }) => [name, index]));
    const plan = planFor(conditions, { gone, confirmOff: true }, lastIndex);
    const named = (...wanted) => hosts.filter((host) => wanted.includes(host.condition));
    return { hosts, gone, plan, named, needed: Math.floor(hosts.length / 2) + 1 };
  });
const incidents = fc.sample(incident, { seed: 2379, numRuns: 600 });
const forEveryIncident = (check) => incidents.forEach(check);

describe('every plan', () => {
  it('has unique steps, each listed after those it waits for, and all after the check', () =>
    forEveryIncident(({ plan }) => {
      const seen = new Set();
      for (const step of plan.steps) {
        expect(seen.has(step.id), step.id).toBe(false);
        expect(step.after.filter((id) => !seen.has(id))).toEqual([]);
        if (step.id !== 'check') expect(ancestors(plan, step), step.id).toContain('check');
        seen.add(step.id);
      }
    }));

  it('never rebuilds while the disks can make a quorum', () =>
    forEveryIncident(({ plan, named, needed }) => {
      if (named('up', 'stopped', 'alive-to-peers').length >= needed) expect(actions(plan, 'swap')).toEqual([]);
    }));

  it('never forces out a member that its peers see', () =>
    forEveryIncident(({ plan, named, gone }) => {
      const alive = named('alive-to-peers').map(({ name }) => name);
      if (gone.some(({ host }) => alive.includes(host))) expect(canRun(plan)).toBe(false);
      if (alive.length > 0) expect(actions(plan, 'swap')).toEqual([]);
    }));

  it('rebuilds from the longest log, with every other member stopped first', () =>
    forEveryIncident(({ plan, named }) => {
      for (const swap of actions(plan, 'swap')) {
        const withData = named('up', 'stopped', 'damaged');
        expect(withData.find(({ name }) => name === swap.host).index).toBe(
          Math.max(...withData.map(({ index }) => index)),
        );
        for (const { name } of named('up', 'stopped', 'damaged', 'wiped')) {
          expect(ancestors(plan, swap)).toContain(`etcd/stop/${name}`);
        }
      }
    }));

  it('depends on no host that cannot be reached', () =>
    forEveryIncident(({ plan, named }) => {
      const away = named('unreachable', 'alive-to-peers').map(({ name }) => name);
      for (const step of plan.steps.filter(({ host }) => away.includes(host))) {
        expect(step).toMatchObject({ optional: true, skip: expect.any(String), followUp: expect.any(Object) });
      }
    }));

  it('joins one learner at a time, and starts an empty member only once it is added', () =>
    forEveryIncident(({ plan, named }) => {
      const [adds, promotions] = [actions(plan, 'add-learner'), actions(plan, 'promote')];
      adds.slice(1).forEach((add, at) => expect(ancestors(plan, add)).toContain(promotions[at].id));
      const usable = named('up', 'stopped').map(({ name }) => name);
      for (const start of actions(plan, 'start').filter(({ host }) => !usable.includes(host))) {
        expect(ancestors(plan, start)).toContain(`etcd/join/${start.host}/add`);
      }
    }));

  it('takes a snapshot before it changes a cluster that serves', () =>
    forEveryIncident(({ plan, named, needed }) => {
      if (named('up').length === 0 || named('up', 'alive-to-peers').length < needed) return;
      for (const step of plan.steps.filter(({ changes }) => changes)) {
        expect(ancestors(plan, step), step.id).toContain('etcd/snapshot');
      }
    }));

  it('is drawn from incidents of which a fair share can be repaired and rebuilt', () => {
    const plans = incidents.map(({ plan }) => plan);
    const runnable = (strategy) => plans.filter((plan) => plan.strategy === strategy && plan.steps.length > 0).length;
    expect(Math.min(runnable('repair'), runnable('rebuild'))).toBeGreaterThan(40);
  });
});

describe('planRecovery', () => {
  const oneLost = { n1: 'unreachable', n10: 'up', n2: 'up', n4: 'spare' };
  const twoLost = { n1: 'up', n2: 'unreachable', n3: 'unreachable', n4: 'spare', n5: 'spare' };

  it('has nothing to do on a healthy cluster', () => {
    expect(planFor({ n1: 'up', n2: 'up', n3: 'up' })).toMatchObject({ steps: [], refusals: [], decisions: [] });
  });

  it('asks about each missing host, and recommends a different spare for each', () => {
    expect(choicesNeeded(planFor(twoLost))).toMatchObject([
      { kind: 'gone', host: 'n2', recommended: 'n4' },
      { kind: 'gone', host: 'n3', recommended: 'n5' },
      { kind: 'confirm-off', hosts: ['n2', 'n3'] },
    ]);
  });

  it('sets aside the certificates of n1, and not those of n10', () => {
    const [step] = actions(planFor(oneLost, { gone: [replace('n1', 'n4')] }), 'set-aside-files');
    expect(step.action.paths.map((path) => path.split('/').pop()).sort()).toEqual(
      ['admin', 'member', 'node'].flatMap((kind) => [`${kind}-n1-key.pem`, `${kind}-n1.pem`]),
    );
  });

  it('gives a newcomer its own name, addresses and certificate', () => {
    const [add] = actions(planFor(oneLost, { gone: [replace('n1', 'n4')] }), 'add-learner');
    expect(add.action.member.settings).toMatchObject({
      name: 'etcd11',
      'listen-client-urls': 'https://192.0.2.14:2379,https://127.0.0.1:2379',
      'initial-advertise-peer-urls': 'https://192.0.2.14:2380',
      'key-file': '/etc/ssl/etcd/ssl/member-n4-key.pem',
    });
  });

  it('starts stopped members without a decision about a missing one, and says that it is not whole', () => {
    const plan = planFor({ n1: 'stopped', n2: 'stopped', n3: 'unreachable' });
    expect([canRun(plan), plan.incomplete, plan.title]).toEqual([true, true, 'Start n1 and n2']);
  });

  it('needs consent to rebuild past a damaged member that has newer writes', () => {
    const conditions = { n1: 'up', n2: 'damaged', n3: 'unreachable' };
    const plan = planFor(conditions, { gone: [replace('n3', null)] }, { n2: 150 });
    expect([plan.losesData, choicesNeeded(plan)]).toMatchObject([true, [{ kind: 'accept-data-loss' }]]);
  });

  it.each([
    [[replace('n9', 'n4')], 'neither a host nor a member'],
    [[replace('n1', 'n9')], 'not among the hosts'],
    [[replace('n1', 'n2')], 'a member already'],
    [[replace('n1', 'n1')], 'cannot be reached'],
    [[replace('n2', 'n4')], 'n2 is not gone'],
    [[replace('n1', 'n4'), replace('n1', null)], 'named twice'],
  ])('refuses %j', (gone, reason) => {
    const plan = planFor(oneLost, { gone });
    expect([plan.steps, plan.refusals.join()]).toEqual([[], expect.stringContaining(reason)]);
  });

  it('adds the replacement of a host that was removed by hand already', () => {
    const assessment = assessSurvey([...aSurvey({ n1: 'up', n2: 'up', n4: 'spare' }), anUnreachableHost('n3')]);
    const plan = planRecovery(assessment, { gone: [replace('n3', 'n4')] });
    expect([plan.title, actions(plan, 'remove-member'), actions(plan, 'promote').length]).toEqual([
      'Replace n3 with n4',
      [],
      1,
    ]);
  });

  it('takes a snapshot between reviving a cluster and changing its members', () => {
    const plan = planFor({ n1: 'stopped', n2: 'stopped', n3: 'wiped' });
    expect(ancestors(plan, actions(plan, 'remove-member')[0])).toContain('etcd/snapshot');
  });

  it('sets aside the data that a reinstalled host has kept, before it starts', () => {
    const hosts = aSurvey({ n1: 'up', n2: 'up', n3: 'blank' });
    hosts[2].system.leftovers.dataDirs = ['/var/lib/etcd'];
    const plan = planRecovery(assessSurvey(hosts), { gone: [replace('n3', 'n3')] });
    expect(ancestors(plan, actions(plan, 'start')[0])).toContain('etcd/set-aside/n3');
  });

  it('looks for room where the copies go, and counts two for data on its own disk', () => {
    const hosts = aSurvey(twoLost);
    const choices = { gone: [replace('n2', null), replace('n3', null)], confirmOff: true };
    hosts[0].system.freeBytes = 1.5 * hosts[0].etcd[0].disk.usedBytes;
    expect(planRecovery(assessSurvey(hosts), choices).refusals).toEqual([]);
    hosts[0].etcd[0].disk.fileSystems = [{ mount: '/var/lib/etcd', freeBytes: 2 ** 40, freeInodes: null, largest: [] }];
    expect(planRecovery(assessSurvey(hosts), choices).refusals).toEqual([expect.stringContaining('n1 has no room')]);
  });

  it('names a missing tool before any change', () => {
    const hosts = aSurvey({ n1: 'up', n2: 'up', n3: 'stopped' });
    hosts[2].system.tools = hosts[2].system.tools.filter((tool) => tool !== 'flock');
    expect(planRecovery(assessSurvey(hosts), { gone: [] }).refusals).toEqual(['n3 lacks flock. Install that first.']);
  });
});
