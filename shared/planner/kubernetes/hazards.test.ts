import { describe, expect, it } from 'vitest';
import { ADMIN_KUBECONFIG } from '../../model';
import { configuredEndpoint, mentions, toHolder } from '../../queries/kubernetes/addresses';
import { aKubernetesCluster } from '../../testing/kubernetes';
import { Draft } from '../draft';
import { planRecovery } from '../plan';
import { triage } from '../triage';
import { noteControllers, restartWorkers } from './restart';
import { topologyOf } from './topology';

const HEALTHY = { n1: 'up', n2: 'up', n3: 'up', n4: 'spare' } as const;
const FIRST_LOST = { ...HEALTHY, n1: 'unreachable' } as const;
const TWO_LOST = { ...FIRST_LOST, n2: 'unreachable' } as const;
const clusterOf = (shape, adjust = undefined) => aKubernetesCluster({ workers: { w9: 'up' }, ...shape }, adjust);
const planFor = (shape, pairs = {}, choices = {}, adjust = undefined) => {
  const gone = Object.entries(pairs).map(([host, replacement]) => ({ host, replacement }));
  return planRecovery(clusterOf(shape, adjust), { gone, confirmOff: true, ...choices });
};
const stepsOf = (plan, kind) => plan.steps.filter(({ action }) => action.kind === kind);
const hostsOf = (plan, kind) => stepsOf(plan, kind).map(({ host }) => host);
const hostIn = (hosts, name) => hosts.find((host) => host.name === name);
const planesIn = (hosts) => hosts.map(({ kubernetes }) => kubernetes).filter((node) => node?.controlPlane);
const anEndpoint = (address, answers) => ({ address, port: '6443', resolvesTo: [], answers });
const withEndpoint =
  (address, ...answers) =>
  (hosts) =>
    planesIn(hosts).forEach(
      (node, at) => (node.controlPlane.endpoint = anEndpoint(address, answers[at % answers.length])),
    );

describe('with admin.conf on loopback', () => {
  const kubespray = (seen) => (hosts) => {
    withEndpoint(seen, null)(hosts);
    for (const node of planesIn(hosts)) node.holders[0] = toHolder(ADMIN_KUBECONFIG, 'server: https://127.0.0.1:6443');
    const join = toHolder('/etc/kubernetes/kubeadm-client.conf', 'apiServerEndpoint: 192.0.2.11:6443');
    hostIn(hosts, 'w9').kubernetes.holders.push(join);
  };

  it.each([
    [FIRST_LOST, { n1: 'n4' }, '127.0.0.1', '192.0.2.12:6443'],
    [TWO_LOST, { n1: 'n4', n2: null }, '127.0.0.1', '192.0.2.13:6443'],
    [TWO_LOST, { n1: 'n4', n2: null }, '192.0.2.13', '192.0.2.13:6443'],
  ])('the endpoint moves to a survivor (%#)', (etcd, gone, seen, to) => {
    const plan = planFor({ etcd }, gone, {}, kubespray(seen));
    const [{ action, diffs }] = stepsOf(plan, 'readdress-config-maps');
    expect(action.moves.endpoint.to).toBe(to);
    expect(diffs[0].lines[1]).toContain(`server: https://${to}`);
    expect(plan.decisions.map(({ kind }) => kind)).toContain('endpoint');
    expect(JSON.stringify(plan.steps)).not.toContain('127.0.0.1:6443');
  });

  it('loopback cannot be chosen', () => {
    const plan = planFor({ etcd: FIRST_LOST }, { n1: 'n4' }, { endpoint: 'localhost' });
    expect(plan.refusals.join()).toContain('leads each host to itself');
  });

  it("kubeadm's configuration gives the endpoint", () => {
    const lines = ['server: https://a:1', 'controlPlaneEndpoint: localhost:6443', 'controlPlaneEndpoint: "[fd00::1]"'];
    expect(configuredEndpoint(lines)).toBe('https://[fd00::1]:6443');
    expect(configuredEndpoint(lines.slice(0, 2))).toBeNull();
  });
});

describe('a dead endpoint', () => {
  const isFound = (etcd, adjust) =>
    clusterOf({ etcd }, adjust)
      .findings.flatMap((one) => [one, ...one.symptoms])
      .some(({ id }) => id === 'stale-address');

  it('needs every probe to have failed, and is never loopback', () => {
    expect(isFound(HEALTHY, withEndpoint('192.0.2.99', false))).toBe(true);
    expect(isFound(HEALTHY, withEndpoint('192.0.2.99', false, true))).toBe(false);
    expect(isFound(HEALTHY, withEndpoint('192.0.2.99', null))).toBe(false);
    expect(isFound(HEALTHY, withEndpoint('127.0.0.1', false))).toBe(false);
    expect(isFound(TWO_LOST, withEndpoint('192.0.2.11', null))).toBe(true);
  });

  it('is not assumed of one that was not waited for', () => {
    const choices = { endpoint: '192.0.2.13' };
    const plan = planFor({ etcd: TWO_LOST }, { n1: null, n2: null }, choices, withEndpoint('api.example', null));
    expect(plan.refusals.join()).toContain('still answers');
  });
});

it('starts again the control plane of a host that takes over only etcd', () => {
  const plan = planFor({ etcd: TWO_LOST, apart: { c7: 'up' } }, { n1: 'c7', n2: null });
  expect(hostsOf(plan, 'start-control-plane')).toEqual(['c7']);
});

it('refuses to stop a control plane for good', () => {
  const plan = planFor({ etcd: TWO_LOST, apart: { c7: 'up', c8: 'unreachable' } }, { n1: null, n2: null, c8: 'c7' });
  expect(plan.refusals.join()).toContain('stop the control plane on c7 and never start it');
});

it('refuses without the kubeconfig that it would use', () => {
  const lose = (hosts) => (hostIn(hosts, 'n3').kubernetes.controlPlane.lacksAdmin = true);
  const refusals = (choices) => planFor({ etcd: FIRST_LOST }, { n1: null }, choices, lose).refusals;
  expect(refusals({}).join()).toContain(`--kubeconfig n2:${ADMIN_KUBECONFIG}`);
  expect(refusals({ kubeconfig: { host: 'n2', path: ADMIN_KUBECONFIG } })).toEqual([]);
});

it('catches up unreached control planes one at a time', () => {
  const apart = { c6: 'up', c7: 'unreachable', c8: 'unreachable' };
  const [first, second] = stepsOf(planFor({ etcd: TWO_LOST, apart }, { n1: null, n2: null }), 'catch-up-node');
  expect(second.after).toContain(first.id);
});

it('leaves alone a control plane whose stacked etcd stays down', () => {
  const etcd = { n1: 'up', n2: 'stopped', n3: 'stopped' };
  const plan = planFor(
    { etcd, stacked: true },
    {},
    {},
    (hosts) =>
      (hostIn(hosts, 'n3').etcd[0].disk.fileSystems = [
        { mount: '/var/lib/etcd', freeBytes: 0, freeInodes: 1e6, largest: [] },
      ]),
  );
  expect(hostsOf(plan, 'restart-control-plane')).toEqual(['n1', 'n2']);
  expect(plan.followUps.map(({ text }) => text).join()).toContain('The API server on n3 has no etcd');
});

it("restarts kubelets and controllers once a serving member's data is dropped", () => {
  const draft = new Draft(clusterOf({ etcd: HEALTHY, stacked: true }), { gone: [] });
  const recovery = triage(draft, draft.assessment.clusters[0]);
  recovery.emptied.push(recovery.intact.pop());
  draft.recoveries.push(recovery);
  restartWorkers(draft, topologyOf(draft), { endpoint: null, etcd: [], apiServers: [] }, []);
  noteControllers(draft);
  expect(hostsOf(draft.plan, 'restart-kubelet')).toEqual(['w9']);
  expect(draft.plan.followUps.map(({ text }) => text).join()).toContain('Restart the controllers');
});

it('keeps the API servers up while only the events cluster is rebuilt', () => {
  const broken = clusterOf({ etcd: { n1: 'up', n2: 'wiped', n3: 'wiped' } }).hosts;
  const plan = planFor({ etcd: HEALTHY }, {}, {}, (hosts) => {
    for (const { name, etcd } of broken)
      hostIn(hosts, name).etcd.push(...etcd.map((one) => ({ ...one, cluster: 'events' })));
  });
  expect(stepsOf(plan, 'swap').map(({ id }) => id)).toEqual(['etcd-events/swap']);
  expect(hostsOf(plan, 'stop-control-plane')).toEqual([]);
  const restarts = stepsOf(plan, 'restart-control-plane');
  expect(restarts.map(({ action }) => action.components)).toEqual(Array(3).fill(['kube-apiserver']));
  expect(restarts[1].after).toContain(restarts[0].id);
});

it('looks for a gone address in other ConfigMaps, and not for a longer one', () => {
  const [{ action }] = stepsOf(planFor({ etcd: FIRST_LOST }, { n1: null }), 'find-stored-addresses');
  const texts = ['192.0.2.11', 'https://192.0.2.11:6443', '192.0.2.110', '1192.0.2.11'];
  expect(texts.map((text) => mentions(text, action.addresses))).toEqual([true, true, false, false]);
  expect(['[FD00::1]:6443', 'fd00::11'].map((text) => mentions(text, ['fd00::1']))).toEqual([true, false]);
});
