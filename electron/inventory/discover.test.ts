import { expect, test } from 'vitest';
import { addressOf, aHost, aMember, anUnreachableHost } from '../../shared/testing/scenario';
import { loadInventory } from './load';

/** Surveys as the engine does, in a world that maps addresses to what answers there. */
async function explore(options, world) {
  const loaded = await loadInventory(options, async () => null);
  const { hosts } = loaded.inventory;
  const survey = ({ name, address }) => (world[address] ? aHost(name, world[address]) : anUnreachableHost(name));
  while (loaded.discover(hosts.map(survey)).length > 0);
  return hosts.map(({ name, address, roles }) => `${name} ${address} ${roles}`.trim());
}

const system = (name, hostname = name) => ({ hostname, addresses: [addressOf(name)] });
const ALL = ['n1', 'n2', 'n3'];

function member(name, { names = ALL, members = ALL.map((host) => aMember(host)) } = {}) {
  const path = `/etc/ssl/etcd/ssl/member-${name}.pem`;
  return {
    system: system(name, 'ubuntu'),
    etcd: [{ settings: { 'cert-file': path }, log: [], membership: { memberId: aMember(name).id, members } }],
    certificates: [
      { path, names: ['localhost', ...names, 'etcd.kube-system', 'etcd', ...ALL.map(addressOf), '127.0.0.1'] },
    ],
  };
}

test('members get the names in their certificates, even those that are off', async () => {
  expect(await explore({ host: 'gateway.example.test' }, { 'gateway.example.test': member('n2') })).toEqual([
    'n1 192.0.2.11 etcd',
    'n2 gateway.example.test etcd',
    'n3 192.0.2.13 etcd',
  ]);
});

test('a certificate in another order names nobody', async () => {
  const names = ['n2', 'n3', 'n1'];
  const world = { '192.0.2.11': member('n1', { names }), '192.0.2.12': member('n2', { names }) };
  expect(await explore({ host: '192.0.2.11' }, world)).toEqual([
    'etcd3 192.0.2.13 etcd',
    'n1 192.0.2.11 etcd',
    'n2 192.0.2.12 etcd',
  ]);
});

test('an API server leads to its nodes, and to etcd on other hosts', async () => {
  const nodes = ['c4', 'w5'].map((name) => ({ name, address: addressOf(name), isControlPlane: name === 'c4' }));
  const holders = [{ lines: ['    - --etcd-servers=https://192.0.2.11:2379,https://127.0.0.1:2379'] }];
  const kubernetes = { isControlPlane: true, nodeName: 'c4', holders, controlPlane: { stored: { nodes } } };
  const world = { '192.0.2.14': { system: system('c4'), kubernetes }, '192.0.2.11': member('n1') };
  expect(await explore({ host: '192.0.2.14' }, world)).toEqual([
    'c4 192.0.2.14 control-plane',
    ...ALL.map((name) => `${name} ${addressOf(name)} etcd`),
    'w5 192.0.2.15 worker',
  ]);
});

test('a peer on loopback is never taken for a host, and what the operator entered stays', async () => {
  const members = [aMember('n1'), aMember('n2', 'serving', { peerUrls: ['http://localhost:2380'] }), aMember('n3')];
  const hostEdits = [{ name: 'n3', address: '198.51.100.3', port: null, user: null }];
  expect(await explore({ host: '192.0.2.11', hostEdits }, { '192.0.2.11': member('n1', { members }) })).toEqual([
    'n1 192.0.2.11 etcd',
    'n3 198.51.100.3 etcd',
  ]);
});

test('the others are reached with the user and port of the first host', async () => {
  const loaded = await loadInventory({ host: 'ops@[2001:db8::1]:2222' }, async () => null);
  loaded.discover([aHost('2001:db8::1', member('n1'))]);
  expect(await loaded.targetOf('n1')).toMatchObject({ address: '2001:db8::1', port: 2222, user: 'ops' });
  expect(await loaded.targetOf('n3')).toMatchObject({ address: '192.0.2.13', port: 2222, user: 'ops' });
});
