import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { correctInventory } from '../electron/inventory/correct';
import { loadInventory } from '../electron/inventory/load';
import { writeTree } from '../electron/inventory/testing';
import { anInventoryHost } from '../shared/testing/scenario';
import { expect, test } from './support/fixtures';

// Ansible itself is the reference here. It only reads these files, and connects to nothing.

const write = (files) => writeTree(files, test.info().outputDir);
const load = async (inventory) => (await loadInventory({ inventory }, async () => null)).inventory.hosts;
const run = (program, args) =>
  execFileSync(program, args, {
    encoding: 'utf8',
    maxBuffer: Infinity,
    env: { ...process.env, LC_ALL: 'C.UTF-8', ANSIBLE_INVENTORY_UNPARSED_FAILED: 'true' },
  });

function ansibleList(path) {
  const text = run('ansible-inventory', ['-i', path, '--list']);
  const list = JSON.parse(text);
  const hostsOf = (group) => [
    ...new Set<string>([...(list[group]?.hosts ?? []), ...(list[group]?.children ?? []).flatMap(hostsOf)]),
  ];
  const hosts = hostsOf('all')
    .sort()
    .map((name) => {
      const variables = list._meta.hostvars[name] ?? {};
      return {
        name,
        address: variables.ansible_host ?? name,
        port: Number(variables.ansible_port) || null,
        user: variables.ansible_user ?? null,
        memberName: variables.etcd_member_name ?? null,
        roles: Object.keys(ROLES).filter((role) => hostsOf(ROLES[role]).includes(name)),
      };
    });
  return { text, hosts, hostsOf };
}

const ROLES = { etcd: 'etcd', 'control-plane': 'kube_control_plane', worker: 'kube_node' };
const PATTERNS = [
  'a',
  'b',
  'c.example.test',
  'n1',
  'n10',
  'n[1:3]',
  'm[08:11]',
  'r[a:c]-[1:5:2]',
  'b:2200',
  'n[2:4]:2022',
];
const GROUPS = ['top', 'zone', 'Rack', 'alpha', 'leaf'];

const variables = fc.record(
  {
    ansible_host: fc.oneof(fc.ipV4(), fc.constantFrom('2001:db8::7', 'host.example.test')),
    ansible_port: fc.integer({ min: 1, max: 65535 }),
    ansible_user: fc.stringMatching(/^u[a-z0-9_]{1,6}$/),
  },
  { requiredKeys: [] },
);
const group = fc.record({
  hosts: fc.uniqueArray(fc.tuple(fc.constantFrom(...PATTERNS), variables), {
    maxLength: 3,
    selector: ([name]) => name,
  }),
  parents: fc.subarray([...Object.values(ROLES), ...GROUPS]),
  vars: variables,
  priority: fc.option(fc.integer({ min: 0, max: 3 })),
  file: fc.option(fc.tuple(fc.constantFrom('', '.yml', '.yaml', '.json', '/10.yml', '/deep/er'), variables)),
  quote: fc.constantFrom('', '"', "'"),
});
const site = fc.record({
  groups: fc.array(group, { minLength: GROUPS.length, maxLength: GROUPS.length }),
  hostFiles: fc.dictionary(fc.constantFrom('a', 'b', 'n1', 'm09'), variables),
});

/** Ansible takes a second to start, so many generated sites share one inventory, each under its own prefix. */
function generate(seed, numRuns) {
  const files = { 'group_vars/all.yml': 'ansible_user: everyone\n' };
  const ini = ['[all:vars]', 'ansible_port = 2', ...Object.values(ROLES).map((name) => `[${name}]`)];
  const tree = { all: { vars: { ansible_port: 2 } } };
  for (const [number, { groups, hostFiles }] of fc.sample(site, { seed, numRuns }).entries()) {
    const own = (name) => (Object.values(ROLES).includes(name) ? name : `s${number}_${name}`);
    for (const [host, values] of Object.entries(hostFiles)) files[`host_vars/${own(host)}.yml`] = stringify(values);
    for (const [index, { hosts, parents, vars, priority, file, quote }] of groups.entries()) {
      const name = own(GROUPS[index]);
      const all = { ...vars, ...(priority !== null && { ansible_group_priority: priority }) };
      const pairs = (values) => Object.entries(values).map(([key, value]) => `${key}=${quote}${value}${quote}`);
      ini.push(
        `[${name}]  # hosts`,
        ...hosts.map(([host, values]) => [own(host), ...pairs(values), '# x=1'].join('\t')),
      );
      ini.push(`[${name}:vars]`, ...pairs(all));
      tree[name] = { hosts: Object.fromEntries(hosts.map(([host, values]) => [own(host), values])), vars: all };
      for (const parent of parents.filter((parent) => GROUPS.indexOf(parent) < index).map(own)) {
        ini.push(`[${parent}:children]`, name);
        tree[parent] = { ...tree[parent], children: { ...tree[parent]?.children, [name]: null } };
      }
      if (file) files[`group_vars/${name}${file[0]}`] = (file[0] === '.json' ? JSON.stringify : stringify)(file[1]);
    }
  }
  return write({
    ...files,
    'hosts.ini': ini.join('\n'),
    'hosts.yml': stringify(tree),
    'hosts.json': JSON.stringify(tree),
  });
}

for (const [seed, file] of ['hosts.ini', 'hosts.yml', 'hosts.json'].entries()) {
  test(`generated sites in ${file} resolve as in Ansible, and so does its listing`, async () => {
    const path = join(generate(seed, 30), file);
    const { hosts, text } = ansibleList(path);
    expect(hosts.length).toBeGreaterThan(150);
    expect(await load(path)).toMatchObject(hosts);
    expect(await load(write({ 'list.json': text }))).toMatchObject(hosts);
  });
}

for (const file of ['hosts.ini', 'hosts.yml']) {
  test(`Ansible reads a corrected ${file} as intended`, async () => {
    const path = join(generate(3, 8), file);
    const before = await load(path);
    const members = before.filter(({ roles }) => roles.includes('etcd')).map(({ name }) => name);
    const gone = members.filter((_, index) => index % 5 === 0);
    const survivors = members.filter((name) => !gone.includes(name)).slice(0, 6);
    const memberNames = Object.fromEntries([...survivors, 'fresh'].map((name, index) => [name, `etcd${index}`]));
    const [corrected] = await correctInventory(path, {
      gone: gone.map((host, index) => ({ host, replacement: index === 0 ? 'fresh' : null })),
      memberNames,
      addedHosts: [anInventoryHost('fresh', { address: '2001:db8::9', port: 2022, user: 'new' })],
    });
    writeFileSync(path, corrected.text);

    const fresh = {
      name: 'fresh',
      address: '2001:db8::9',
      port: 2022,
      user: 'new',
      roles: before.find(({ name }) => name === gone[0]).roles,
    };
    const expected = [fresh, ...before.filter(({ name }) => !gone.includes(name))];
    expect(ansibleList(path).hosts).toEqual(
      expected.map(({ name, address, port, user, roles }) => ({
        name,
        address,
        port,
        user,
        roles,
        memberName: memberNames[name] ?? null,
      })),
    );
  });
}

test('templates give what Ansible gives', async () => {
  const templates = [
    "{{ missing | default('x') }}{{ empty | d('y', true) }}{{ nested.no | default(nested.key) }}",
    "{{ word | upper | replace('A', 'b') }}.{{ word.split('-')[1] }}.{{ word[:2] ~ word[-1] }}",
    "x{{ number + 2 * 3 - 7 // 2 % 2 }}-{{ '12' | int + 1 }}-{{ items | length }}",
    "{{ 'yes' if number > 3 and not empty else 'no' }}{{ (empty or word) | trim }}",
    "{% if missing is defined %}a{% elif 'b' in items %}b{% else %}c{% endif %}{{- ' z' | trim }}{# note #}",
    "{{ word | regex_replace('^(\\\\w+)-(.*)$', '\\\\2.\\\\1') }}",
    "{{ word | regex_replace('^(\\w+)-(.*)$', '\\2.\\1') }}",
    "{{ hostvars[groups['etcd'][0]].word }}.{{ group_names | join('.') }}.{{ inventory_hostname_short }}",
    "{{ groups['etcd'] | map('extract', hostvars, 'word') | unique | list | last }}{{ groups.etcd.index('h1') }}",
    "{{ ('on' | bool) | ternary(items | first, items[1]) }}{{ nested.get('no', 'k') }}{{ 'c' not in items }}",
  ];
  const vars = { word: 'alpha-beta', empty: '', number: 4, items: ['a', 'b'], nested: { key: '{{ word }}' } };
  const hosts = Object.fromEntries(templates.map((value, index) => [`h${index}`, { etcd_member_name: value }]));
  const path = join(write({ 'hosts.yml': stringify({ etcd: { vars, hosts } }) }), 'hosts.yml');
  const output = run('ansible', ['all', '-i', path, '-c', 'local', '-o', '-m', 'debug', '-a', 'var=etcd_member_name']);
  const expected = [...output.matchAll(/^(h\d+) \| SUCCESS => (.*)/gm)].map(([, name, json]) => [
    name,
    JSON.parse(json).etcd_member_name,
  ]);
  expect(expected).toHaveLength(templates.length);
  expect(Object.fromEntries((await load(path)).map(({ name, memberName }) => [name, memberName]))).toEqual(
    Object.fromEntries(expected),
  );
});
