import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anAssessment, anInventoryHost } from '../testing/scenario';
import { correctedSans, findBadSans, inventorySans, isValidSan } from '.';

const variable = (name, value, line) => ({ variable: name, value, source: { file: 'k8s-cluster.yml', line } });
const inventoryWith = (...certificateNames) => ({ ...anAssessment({ n1: 'serving' }).inventory, certificateNames });

test.each(['node1', 'Node1', '*.a.b', '10.0.0.1', '010.0.0.1', '::1', '::00001', '::ffff:01.2.3.4', 'a'.repeat(253)])(
  '%s is valid',
  (name) => expect(isValidSan(name)).toBe(true),
);

test.each([
  ['node1,', 'contains ","', ['node1']],
  ['kube-master.k8s_cluster', 'contains "_"', ['kube-master.k8s-cluster']],
  ['10.0.0.1, 10.0.0.2', 'contains ","', ['10.0.0.1', '10.0.0.2']],
  ['https://lb.example:6443/', 'contains ":"', ['lb.example']],
  ['[2001:db8::1]:6443', 'contains "["', ['2001:db8::1']],
  ['lb.example.', 'a label that is empty', ['lb.example']],
  ['node1\n', 'contains "\\n"', ['node1']],
  ['{{ lb }}', 'contains "{"', []],
  ['10.0.0.0/24', 'contains "/"', []],
  ['1::2::3', 'not a valid IPv6 address', []],
  ['a.*.b', 'has a "*"', []],
  ['', 'is empty', []],
  ['a'.repeat(254), 'longer than 253', []],
])('%j is not', (name, problem, corrected) => {
  expect(findBadSans([name, 'good'], inventoryWith(), [])).toEqual([
    { name, problem: expect.stringContaining(problem), sources: [], corrected },
  ]);
});

test("an FQDN is traced to its host's line", () => {
  const hosts = [
    { name: 'n1', hostsFile: '127.0.0.1 localhost # node1,\r\n\r\n192.0.2.11\tNode1, node1\r\n' },
    { name: 'n2', hostsFile: '192.0.2.11 node1\n' },
  ];
  expect(findBadSans(['node1,'], inventoryWith(), hosts)[0].sources).toEqual([
    { host: 'n1', text: 'It is the first name, and so the FQDN, on line 3 of n1:/etc/hosts: 192.0.2.11 Node1, node1' },
  ]);
});

test('names are traced to the variables that they are made of', () => {
  const inventory = inventoryWith(
    variable('cluster_name', 'k8s_cluster', 12),
    variable('supplementary_addresses_in_ssl_keys', 'lb,', 30),
  );
  inventory.hosts = [anInventoryHost('cp_1', { sources: { name: { file: 'hosts.ini', line: 2 } } })];
  const bad = findBadSans([...inventorySans(inventory), 'kube-master.k8s_cluster', 'cp_1'], inventory, []);
  const fromDomain = 'Its ending "k8s_cluster" comes from the variable cluster_name, in k8s-cluster.yml, line 12.';
  expect(bad.map(({ name, sources }) => [name, ...sources.map(({ text }) => text)])).toEqual([
    ['kubernetes.default.svc.k8s_cluster', fromDomain],
    ['lb,', 'It comes from the variable supplementary_addresses_in_ssl_keys, in k8s-cluster.yml, line 30.'],
    ['kube-master.k8s_cluster', fromDomain],
    ['cp_1', "It is this host's name in the inventory, in hosts.ini, line 2."],
  ]);
});

test('a good domain is not blamed, and overrides the name of the cluster', () => {
  const inventory = inventoryWith(
    variable('cluster_name', 'my_cluster', 1),
    variable('dns_domain', 'cluster.local', 2),
  );
  expect(inventorySans(inventory)).toEqual(['kubernetes.default.svc.cluster.local']);
  expect(findBadSans(['a_b.cluster.local'], inventory, [])[0].sources).toEqual([]);
});

test('a corrected list is valid, keeps every good name, and needs no more correction', () => {
  const name = fc.string({ unit: fc.constantFrom(...'aZ09.-_*:,[] /') });
  fc.assert(
    fc.property(fc.array(name), (names) => {
      const corrected = correctedSans(names);
      expect(corrected.every(isValidSan)).toBe(true);
      expect(corrected).toEqual(expect.arrayContaining(names.filter(isValidSan)));
      expect(correctedSans(corrected)).toEqual(corrected);
    }),
    { seed: 1, numRuns: 500 },
  );
});
