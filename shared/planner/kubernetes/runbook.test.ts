import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canRun, choicesNeeded } from '../../model';
import { aConfiguration, aKubernetesCluster } from '../../testing/kubernetes';
import { addressOf } from '../../testing/scenario';
import { planRecovery } from '../plan';

const HEALTHY = { n1: 'up', n2: 'up', n3: 'up', n4: 'spare' } as const;
const ONE_LOST = { ...HEALTHY, n3: 'unreachable' } as const;
const TWO_LOST = { n1: 'unreachable', n2: 'unreachable', n3: 'up', n4: 'spare', n5: 'spare' } as const;
const workers = { w9: 'up' } as const;
const goneAs = (pairs) => Object.entries(pairs).map(([host, replacement]) => ({ host, replacement }));
const planFor = (shape, gone = {}, choices = {}, adjust = undefined) =>
  planRecovery(aKubernetesCluster({ workers, ...shape }, adjust), { gone: goneAs(gone), confirmOff: true, ...choices });
const stepOf = (plan, id) => plan.steps.find((step) => step.id === id);
const actions = (plan, kind) => plan.steps.filter((step) => step.action.kind === kind);
const diffOf = (plan, host) => stepOf(plan, `kubernetes/addresses/${host}`).diffs.flatMap(({ lines }) => lines);
const hostIn = (hosts, name) => hosts.find((host) => host.name === name);
const findings = (assessment, id) =>
  assessment.findings.flatMap((one) => [one, ...one.symptoms]).filter((one) => one.id === id);

function ancestors(plan, step) {
  const found = new Set<string>(step.after);
  for (const id of found) for (const earlier of stepOf(plan, id).after) found.add(earlier);
  return found;
}

it('orders every plan safely', () => {
  const condition = fc.constantFrom('up', 'up', 'unreachable', 'stopped', 'wiped', 'blank');
  const shapes = fc.record({
    n1: condition,
    n2: condition,
    n3: condition,
    stacked: fc.boolean(),
    replace: fc.boolean(),
  });
  let runnable = 0;
  const property = fc.property(shapes, ({ stacked, replace, ...members }) => {
    const spares = ['n4', 'n5', 'n6'];
    const lost = Object.keys(members).filter((name) => ['unreachable', 'blank'].includes(members[name]));
    const fate = (name, at) => (members[name] === 'blank' ? name : replace ? spares[at] : null);
    const etcd = { ...members, n4: 'spare', n5: 'spare', n6: 'spare' };
    const plan = planFor({ etcd, stacked }, Object.fromEntries(lost.map((name, at) => [name, fate(name, at)])));
    if (plan.steps.length === 0) return;
    runnable++;
    const ids = plan.steps.map(({ id }) => id);
    expect(new Set(ids).size).toBe(ids.length);
    plan.steps.forEach((step, at) => expect(ids.slice(0, at)).toEqual(expect.arrayContaining(step.after)));
    const before = (steps, later) => {
      for (const step of later)
        expect([...ancestors(plan, step)]).toEqual(expect.arrayContaining(steps.map(({ id }) => id)));
    };
    before(actions(plan, 'check'), plan.steps.slice(1));
    for (const step of ['delete-node', 'readdress-config-maps'].flatMap((kind) => actions(plan, kind))) {
      before([stepOf(plan, `kubernetes/restart/${step.host}`)], [step]);
    }
    before(actions(plan, 'stop-control-plane'), actions(plan, 'swap'));
    before(actions(plan, 'swap'), actions(plan, 'start-control-plane'));
    expect(actions(plan, 'start-control-plane').length).toBe(actions(plan, 'stop-control-plane').length);
    const joins = actions(plan, 'join-control-plane');
    for (const kind of ['remove-member', 'delete-node', 'readdress-config-maps']) before(actions(plan, kind), joins);
    if (stacked) before(joins.slice(0, 1), joins.slice(1));
    before(joins, actions(plan, 'prove-kubernetes'));
    const onDead = plan.steps.filter(({ host }) => members[host] === 'unreachable');
    expect(onDead.filter(({ skip, optional, followUp }) => !(skip && optional && followUp))).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 120 });
  expect(runnable).toBeGreaterThan(60);
}, 60_000);

it.each([true, false])('leaves a healthy cluster alone (stacked: %s)', (stacked) => {
  expect(planFor({ etcd: HEALTHY, stacked }).steps).toEqual([]);
});

describe('the endpoint', () => {
  const lost = (choices, adjust = undefined) =>
    planFor({ etcd: TWO_LOST, stacked: true }, { n1: 'n4', n2: 'n5' }, choices, adjust);

  it('moves to the survivor by default, everywhere', () => {
    const plan = lost({});
    expect(plan.decisions).toContainEqual(
      expect.objectContaining({ kind: 'endpoint', recommended: '192.0.2.13:6443', optional: true }),
    );
    expect(diffOf(plan, 'w9')).toEqual([
      '-    server: https://192.0.2.11:6443',
      '+    server: https://192.0.2.13:6443',
    ]);
    expect(diffOf(plan, 'config-maps')).toContain('+controlPlaneEndpoint: 192.0.2.13:6443');
  });

  it.each([
    ['API.example', 'api.example:6443'],
    ['https://api.example:443/', 'api.example:443'],
  ])('takes %s', (endpoint, written) => {
    expect(diffOf(lost({ endpoint }), 'n3')).toContain(`+    server: https://${written}`);
  });

  it.each([
    ['other.example', 'does not name other.example'],
    ['192.0.2.11', 'belongs to a host that is gone'],
    ['a b; reboot', 'cannot be an endpoint'],
    ['api.example:70000', 'cannot be an endpoint'],
  ])('refuses %s', (endpoint, reason) => {
    expect(lost({ endpoint }).refusals.join()).toContain(reason);
  });

  it('stays where it is a load balancer, even one that is down with the API servers', () => {
    const plan = lost({}, (hosts) => {
      const { kubernetes } = hostIn(hosts, 'n3');
      kubernetes.controlPlane.endpoint = {
        address: 'api.example',
        port: '443',
        resolvesTo: ['192.0.2.200'],
        answers: false,
      };
    });
    expect(plan.decisions.map(({ kind }) => kind)).not.toContain('endpoint');
    expect(plan.followUps.map(({ text }) => text).join()).toContain('Update the servers behind api.example:443');
    expect(diffOf(plan, 'w9')).toContain('+    server: https://api.example:443');
  });

  it('is asked for where it is dead and belongs to no host', () => {
    const orphan = (hosts) => {
      for (const { kubernetes } of hosts.filter((host) => host.kubernetes?.controlPlane)) {
        kubernetes.controlPlane.endpoint = { address: '192.0.2.99', port: '6443', resolvesTo: [], answers: false };
        kubernetes.holders[0].lines = ['server: https://192.0.2.99:6443'];
      }
    };
    expect(choicesNeeded(planFor({ etcd: HEALTHY }, {}, {}, orphan))).toMatchObject([{ kind: 'endpoint' }]);
    const plan = planFor({ etcd: HEALTHY }, {}, { endpoint: '192.0.2.12' }, orphan);
    expect(diffOf(plan, 'n3')).toContain('+server: https://192.0.2.12:6443');
  });

  it('is not moved while it answers', () => {
    expect(planFor({ etcd: ONE_LOST }, { n3: 'n4' }, { endpoint: 'api.example' }).refusals.join()).toContain(
      'still answers',
    );
  });
});

it('restarts the API servers of a serving cluster one at a time, with the new member', () => {
  const plan = planFor({ etcd: ONE_LOST }, { n3: 'n4' });
  expect(diffOf(plan, 'n1')[1]).toBe(
    '+    - --etcd-servers=https://192.0.2.11:2379,https://192.0.2.12:2379,https://192.0.2.14:2379',
  );
  expect(ancestors(plan, stepOf(plan, 'kubernetes/addresses/n2'))).toContain('kubernetes/restart/n1');
  expect(stepOf(plan, 'kubernetes/restart/w9').action.proxy).toBe(true);
});

it("keeps a gone host's etcd client certificate that an API server still uses", () => {
  const used = ['/etc/ssl/etcd/ssl/node-n3.pem', '/etc/ssl/etcd/ssl/node-n3-key.pem'];
  const plan = planFor(
    { etcd: ONE_LOST },
    { n3: null },
    {},
    (hosts) => (hostIn(hosts, 'n1').kubernetes.controlPlane.etcdClientFiles = used),
  );
  const setAside = actions(plan, 'set-aside-files').flatMap(({ action }) => action.paths);
  expect(setAside).toContain('/etc/ssl/etcd/ssl/member-n3.pem');
  expect(setAside.filter((path) => used.includes(path))).toEqual([]);
});

it('hands a replacement without kubeadm to Kubespray, and leaves it out of the proxies', () => {
  const plan = planFor(
    { etcd: TWO_LOST },
    { n1: 'n4', n2: 'n5' },
    {},
    (hosts) => (hostIn(hosts, 'n4').nodeSoftware.missing = ['kubeadm']),
  );
  expect(actions(plan, 'join-control-plane').map(({ host }) => host)).toEqual(['n5']);
  expect(plan.incomplete).toBe(true);
  expect(plan.followUps.map(({ command }) => command)).toContain(
    "ansible-playbook -i '/srv/my inventory/hosts.yaml' --become cluster.yml",
  );
  expect(diffOf(plan, 'w9')).toEqual([
    '-server 192.0.2.11:6443;',
    '-server 192.0.2.12:6443;',
    '+server 192.0.2.15:6443;',
  ]);
});

it('makes a follow-up of a worker that it cannot reach', () => {
  const plan = planFor({ etcd: TWO_LOST, workers: { w9: 'unreachable' } }, { n1: null, n2: null });
  expect(stepOf(plan, 'kubernetes/restart/w9')).toMatchObject({
    skip: expect.stringContaining('unreachable'),
    followUp: { host: 'w9' },
  });
});

describe('with etcd apart', () => {
  it('asks about a lost control-plane host, and replaces it without touching etcd', () => {
    const shape = { etcd: HEALTHY, apart: { c7: 'up', c8: 'unreachable' } };
    expect(choicesNeeded(planFor(shape))).toMatchObject([{ kind: 'gone', host: 'c8', recommended: 'n4' }]);
    const plan = planFor(shape, { c8: 'n4' });
    expect(plan.title).toBe('Replace c8 with n4');
    expect(actions(plan, 'join-control-plane')[0].action.joiner).toMatchObject({ host: 'n4', etcd: null });
    expect(actions(plan, 'add-learner')).toEqual([]);
    expect(planFor(shape, { c7: null }).refusals.join()).toContain('c7 is not gone');
  });

  it('gives a new member no control plane, and tells the API servers of it', () => {
    const plan = planFor({ etcd: TWO_LOST, apart: { c7: 'up' } }, { n1: 'n4', n2: null });
    expect(actions(plan, 'join-control-plane')).toEqual([]);
    expect(diffOf(plan, 'c7')).toContain('+    - --etcd-servers=https://192.0.2.14:2379,https://192.0.2.13:2379');
  });
});

describe('a bad certificate name', () => {
  const spoil = (hosts) =>
    (hostIn(hosts, 'n1').kubernetes.controlPlane.configuration = aConfiguration(
      'apiServer: {certSANs: [good, "node1,"]}',
    ));

  it('needs an answer before a join, and only then', () => {
    expect(choicesNeeded(planFor({ etcd: ONE_LOST }, { n3: 'n4' }, {}, spoil))).toMatchObject([
      { kind: 'cert-sans', recommended: ['good', 'node1'] },
    ]);
    expect(canRun(planFor({ etcd: ONE_LOST }, { n3: null }, {}, spoil))).toBe(true);
  });

  it('is corrected before the join, and not with another bad one', () => {
    const plan = planFor({ etcd: ONE_LOST }, { n3: 'n4' }, { certSans: ['good', 'node1'] }, spoil);
    expect(stepOf(plan, 'kubernetes/cert-sans/n1').diffs[0].lines).toEqual(['-  - node1,', '+  - node1']);
    expect(ancestors(plan, stepOf(plan, 'kubernetes/join/n4'))).toContain('kubernetes/cert-sans/n1');
    expect(planFor({ etcd: ONE_LOST }, { n3: 'n4' }, { certSans: ['a_b'] }, spoil).refusals.join()).toContain('"a_b"');
  });
});

describe('the diagnosis', () => {
  it('does not call a cluster healthy whose API server is down, and restarts that one first', () => {
    const kill = (hosts) => {
      const { kubernetes } = hostIn(hosts, 'n2');
      Object.assign(kubernetes, { apiServerReady: false });
      Object.assign(kubernetes.controlPlane, { running: [], stored: null });
    };
    expect(findings(aKubernetesCluster({ etcd: HEALTHY }, kill), 'control-plane-down')).toMatchObject([
      { hosts: ['n2'] },
    ]);
    expect(actions(planFor({ etcd: HEALTHY }, {}, {}, kill), 'restart-control-plane')[0].host).toBe('n2');
  });

  it('tells drift from defaults, and from what Kubespray writes for each host', () => {
    const copyOf = (name, more = '') =>
      aConfiguration(
        `controlPlaneEndpoint: ${addressOf(name)}:6443\netcd: {external: {certFile: /ssl/node-${name}.pem}}\n${more}`,
      );
    const drift = (hosts) => {
      const plane = (name) => hostIn(hosts, name).kubernetes.controlPlane;
      plane('n1').stored.configuration = plane('n1').configuration = copyOf('n1');
      plane('n2').configuration = copyOf('n2', 'dns: {}');
      plane('n3').configuration = copyOf('n3', 'clusterName: other');
    };
    expect(findings(aKubernetesCluster({ etcd: HEALTHY }, drift), 'config-drift')).toMatchObject([
      { hosts: ['n3'], evidence: [{ text: expect.stringContaining('clusterName') }] },
    ]);
  });

  it('leaves the address of a host that is only unreachable', () => {
    expect(findings(aKubernetesCluster({ etcd: ONE_LOST, workers }), 'stale-address')).toEqual([]);
  });

  it('writes the discovery file for a node that joined before anonymous access was removed', () => {
    const path = '/etc/kubernetes/kubeadm-client.conf';
    const shut = (hosts) => {
      hostIn(hosts, 'n1').kubernetes.controlPlane.stored.anonymousAccess = false;
      hostIn(hosts, 'w9').kubernetes.joinFiles = [{ path, discoveryFile: null }];
    };
    expect(findings(aKubernetesCluster({ etcd: HEALTHY, workers }, shut), 'discovery-file-missing')).toMatchObject([
      { hosts: ['w9'] },
    ]);
    expect(actions(planFor({ etcd: HEALTHY }, {}, {}, shut), 'write-discovery').map(({ host }) => host)).toEqual([
      'w9',
    ]);
  });
});

it('plans for many workers with no worker waiting for another', () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`w${at + 20}`, 'up']));
  const lackDiscovery = (hosts) => {
    for (const { kubernetes } of hosts) kubernetes?.joinFiles.push({ path: '/join.yaml', discoveryFile: '/absent' });
  };
  const plan = planFor({ etcd: TWO_LOST, workers: many }, { n1: 'n4', n2: 'n5' }, {}, lackDiscovery);
  const earlier = [...ancestors(plan, stepOf(plan, 'kubernetes/other-addresses/w20'))];
  expect(earlier.filter((id) => /\/w\d+$/.test(id)).sort()).toEqual(
    ['addresses', 'discovery', 'restart'].map((step) => `kubernetes/${step}/w20`),
  );
  expect(ancestors(plan, stepOf(plan, 'kubernetes/prove'))).toContain('kubernetes/restart/w219');
});

it('needs ctr for a rebuild, and only warns of it otherwise', () => {
  const withoutCtr = (hosts) =>
    hosts.forEach(({ system }) => system && (system.tools = system.tools.filter((tool) => tool !== 'ctr')));
  expect(canRun(planFor({ etcd: ONE_LOST, stacked: true }, { n3: null }, {}, withoutCtr))).toBe(true);
  expect(planFor({ etcd: TWO_LOST, stacked: true }, { n1: null, n2: null }, {}, withoutCtr).refusals).toEqual([
    expect.stringContaining('n3 lacks ctr'),
  ]);
  expect(findings(aKubernetesCluster({ etcd: HEALTHY, stacked: true }, withoutCtr), 'tool-missing')).toHaveLength(3);
});
