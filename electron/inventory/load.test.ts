import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { RequorumError } from '../../shared/errors';
import { withoutSecrets } from './extra-vars';
import { loadInventory } from './load';
import { writeTree } from './testing';

const scratch = writeTree({});
afterAll(() => rmSync(scratch, { recursive: true }));
// Keeps out the ~/.ansible.cfg of whoever runs the tests.
vi.stubEnv('HOME', scratch);

const vaulted = join(__dirname, 'fixtures', 'vaulted');
const PASSWORD = 'example-vault-password';
/** It sets vault_user to "sealed". */
const encryptedFile = readFileSync(join(vaulted, 'group_vars/all/vault.yml'), 'utf8');
const encryptedValue = readFileSync(join(vaulted, 'host_vars/v2.yml'), 'utf8').replace('ansible_user: ', '');

async function open(files, options = {}, answers = []) {
  const folder = writeTree(typeof files === 'string' ? { hosts: files } : files, scratch);
  const asked = [];
  const loaded = await loadInventory({ inventory: join(folder, 'hosts'), ...options }, async (question) => {
    asked.push(question);
    return answers.shift() ?? null;
  });
  return { ...loaded, hosts: loaded.inventory.hosts, folder, asked };
}

describe('text as people save it', () => {
  const clean = '[etcd]\nn1 ansible_host=192.0.2.1 ansible_port=22\n[all:vars]\nansible_user=ops\n';
  test.each([
    ['a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
    ['CR', clean.replaceAll('\n', '\r')],
    ['spaces around =', clean.replaceAll('=', ' = ')],
    ['no-break spaces', clean.replaceAll(' ', '\u00A0')],
    ['a loose header', clean.replace('[etcd]', ' [ ETCD ] ; members')],
    ['trailing comments', clean.replace('22', '22 ; old').replace('ops', 'ops # ours')],
    ['capitals', clean.replace('ansible_host', 'Ansible_Host').replace('ansible_user', 'ANSIBLE_USER')],
    ['a port with a point', clean.replace('22', '22.0')],
    ['curly quotes', clean.replace('ops', '“ops”')],
    ['a Latin-1 comment', Buffer.from(`# für\n${clean}`, 'latin1')],
    [
      'loose YAML',
      'etcd:\n  hosts:\n    n1: {\n    ansible_host: 192.0.2.1,\n  ansible_port: "22", ansible_user: ops\n}\n',
    ],
    [
      'two merge keys',
      'a: {vars: &a {ansible_port: 22}}\nb: {vars: &b {ansible_user: ops}}\netcd:\n hosts:\n  n1:\n   <<: *a\n   <<: *b\n   ansible_host: 192.0.2.1',
    ],
  ])('%s', async (_, hosts) => {
    expect((await open({ hosts })).hosts).toMatchObject([
      { name: 'n1', address: '192.0.2.1', port: 22, user: 'ops', roles: ['etcd'] },
    ]);
  });
});

test('IPv6 hosts take a port only in brackets', async () => {
  expect(
    (await open('2001:db8::1\n[2001:db8::2]:2222\n192.0.2.[1:2]:23')).hosts.map(({ address, port }) => [address, port]),
  ).toEqual([
    ['192.0.2.1', 23],
    ['192.0.2.2', 23],
    ['2001:db8::1', null],
    ['2001:db8::2', 2222],
  ]);
});

describe('bad input', () => {
  const bomb = ['a0: &a0 [x, x]', ...Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`)];
  test.each([
    ['[etcd]\nn1 ansible_password=my hunter2', /hosts, line 2: expected name=value/],
    ['[etcd]\nn1 ansible_password="hunter2', /line 2: a quotation mark/],
    ['[etcd\nn1', /line 1: this is not a section header/],
    ['n1\n[etcd:children]\nmasters', /line 3: the group masters is not defined/],
    ['n1\n[a:children]\nb\n[b:children]\na', /contains itself: a > b > a/],
    ['n1\n[a:children]\nall', /contains itself/],
    [
      `n1\n${Array.from({ length: 20_000 }, (_, i) => `[g${i}:children]\ng${i + 1}\n`).join('')}[g20000]`,
      /nest more than/,
    ],
    ['n[1:99999999999]', /more than 100000 hosts/],
    ['n[1:999][1:999]', /more than 100000 hosts/],
    ['n[3:1]', /not a range/],
    ['-oProxyCommand', /not a host name/],
    ['all:\n  hosts:\n    n1:\n      ansible_password: *hunter2', /line 4: this is not valid YAML/],
    ['all:\n  hosts:\n    n1:\n      ansible_host: {{ ip }}', /line 4: a value starts with \{\{/],
    ['all:\n  hosts:\n  n1:\n    ip: 1', /line 3: the group all holds "n1"/],
    [bomb.join('\n'), /nest or repeat/],
    ['all: &a\n  children: *a', /nest or repeat/],
    [`all: ${'['.repeat(100_000)}`, /not valid YAML/],
    ['plugin: amazon.aws.aws_ec2', /inventory plugin/],
    ['```yaml\nall:\n```', /line 1: this is not valid YAML/],
    ['# nothing', /lists no hosts/],
    [Buffer.from('\uFEFF[etcd]\nn1', 'utf16le'), /not UTF-8/],
    [Buffer.alloc(33 * 1024 * 1024, 'a'), /over the limit/],
  ])('case %# names its cause, and quotes no password', async (hosts, message) => {
    const error = await open({ hosts }).catch((caught) => caught);
    expect(error).toMatchObject({ kind: 'input', message: expect.stringMatching(message), advice: expect.any(String) });
    expect(error.message).not.toContain('hunter2');
  });

  test('any text gives hosts or a clear error', async () => {
    const piece = fc.constantFrom(
      ...'[ ] : = " \' # \\ \n \n {{ }} {% %} | ( ) - * &a *a << n1 1:3 all etcd hosts vars children ansible_host ip'.split(
        ' ',
      ),
      ' ',
      '  ',
    );
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom('', 'n1 ansible_host=', 'all:\n hosts:\n  n1:\n   ip: '),
        fc.array(piece),
        async (start, pieces) => {
          const result = await open(start + pieces.join('')).catch((error) => error);
          expect(result instanceof RequorumError || result.hosts?.length > 0, String(result)).toBe(true);
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

test('values and certificate names know their file and line', async () => {
  const { inventory, hosts } = await open({
    hosts: '# prod\n[kube-master]\nn1 ansible_host=192.0.2.1\n',
    'group_vars/k8s_cluster.yml': [
      'cluster_name: prod_eu',
      'dns_domain: "{{ cluster_name }}"',
      'supplementary_addresses_in_ssl_keys:',
      '  - api.example.test',
      '  # old',
      '  - "node1,"',
      '  - "{{ unknown }}"',
      'loadbalancer_apiserver:',
      '  port: 6443',
      '  address: 192.0.2.100',
      'ansible_user: ops',
    ].join('\n'),
  });
  const place = ({ file, line }) => `${basename(file)}:${line}`;
  expect([hosts[0].sources.address, hosts[0].sources.user].map(place)).toEqual(['hosts:3', 'k8s_cluster.yml:11']);
  expect(inventory.name).toBe('prod_eu');
  expect(inventory.certificateNames.map(({ variable, value, source }) => [variable, value, source.line])).toEqual([
    ['cluster_name', 'prod_eu', 1],
    ['dns_domain', 'prod_eu', 2],
    ['loadbalancer_apiserver.address', '192.0.2.100', 10],
    ['supplementary_addresses_in_ssl_keys', 'api.example.test', 4],
    ['supplementary_addresses_in_ssl_keys', 'node1,', 6],
  ]);
});

describe('values that cannot be worked out', () => {
  const doubling = Array.from({ length: 40 }, (_, i) => `v${i}={{ v${i + 1} }}{{ v${i + 1} }}`).join('\n');
  test.each([
    ['{{ nowhere }}.example.test', /nowhere is not defined/],
    ['{{ ansible_host }}', /in a circle/],
    ["{{ lookup('pipe', 'id') }}", /does not run the pipe lookup/],
    ['{{ 1 | ipmath }}', /does not know the filter ipmath/],
    ['{% for a in b %}{% endfor %}', /does not read/],
    ['{{ inventory_hostname.constructor }}', /constructor is not defined/],
    [`{{ v0 }}\n${doubling}\nv40=x`, /without bounds/],
    ['-oProxyCommand=x', /not a valid host name/],
    ['192.0.2.010', /not a valid host name/],
  ])('case %# stays visible, and is never dialled', async (value, reason) => {
    const { hosts, asked, targetOf } = await open(`n1\n[all:vars]\nansible_host=${value}`);
    expect(hosts[0].unresolved.address).toMatch(reason);
    expect(asked).toEqual([]);
    await expect(targetOf('n1')).rejects.toMatchObject({ host: 'n1', message: expect.stringMatching(/line 3/) });
  });

  test('one answer serves every host that shares the line', async () => {
    const { hosts, asked, targetOf } = await open('n[1:2]\n[all:vars]\nansible_user={{ who }}', {}, ['ops']);
    expect(await Promise.all(['n1', 'n2'].map(targetOf))).toMatchObject([{ user: 'ops' }, { user: 'ops' }]);
    expect(asked).toHaveLength(1);
    expect([hosts[1].user, hosts[1].unresolved]).toEqual(['ops', {}]);
  });

  test('a declined question is put again at the next attempt', async () => {
    const { targetOf } = await open('n1 ansible_user={{who}}', {}, [null, 'ops']);
    await expect(targetOf('n1')).rejects.toThrow(/who is not defined/);
    expect((await targetOf('n1')).user).toBe('ops');
  });
});

describe('Ansible Vault', () => {
  test('the password is asked for when a host needs it, and again only if it is wrong', async () => {
    const { hosts, asked, targetOf, secrets } = await open({}, { inventory: vaulted }, ['wrong', PASSWORD]);
    expect(asked).toEqual([]);
    expect(hosts[1].unresolved.user).toMatch(/v2.yml, line 1 is encrypted/);
    expect(await Promise.all(['v1', 'v2'].map(targetOf))).toMatchObject([{ user: 'sealed' }, { user: 'inline' }]);
    expect(asked.map(({ kind }) => kind)).toEqual(['secret', 'secret']);
    expect(hosts.map(({ user }) => user)).toEqual(['sealed', 'inline']);
    expect(secrets()).toEqual([PASSWORD]);
  });

  test('what the login does not need stays shut', async () => {
    const files = {
      hosts: 'n1 ansible_host=192.0.2.1 ansible_user=ops',
      'group_vars/all': encryptedFile,
      'host_vars/n1': `token: ${encryptedValue}`,
    };
    const { asked, targetOf } = await open(files);
    expect((await targetOf('n1')).user).toBe('ops');
    expect(asked).toEqual([]);
  });

  test('a file that could change a default is asked about, and does not block', async () => {
    const files = { hosts: `n1 ansible_host="{{ vault_user | default('open') }}"`, 'group_vars/all': encryptedFile };
    expect((await (await open(files, {}, [PASSWORD])).targetOf('n1')).address).toBe('sealed');
    expect((await (await open(files)).targetOf('n1')).address).toBe('open');
  });

  test('an encrypted sudo password reaches the target and the secrets, and not the inventory', async () => {
    const options = { vaultPasswordFile: join(vaulted, 'vault-password.txt') };
    const { inventory, targetOf, secrets } = await open(
      { hosts: 'n1', 'host_vars/n1': `ansible_become_pass: ${encryptedValue}` },
      options,
    );
    expect((await targetOf('n1')).sudoPassword).toBe('inline');
    expect(secrets()).toContain('inline');
    expect(JSON.stringify(inventory)).not.toContain('inline');
  });

  test('an encrypted inventory needs its password at once', async () => {
    await expect(open(encryptedFile)).rejects.toThrow(/encrypted with Ansible Vault/);
  });
});

describe('targets', () => {
  test('the inventory outranks -u, -e outranks the inventory, and an edit outranks both', async () => {
    const { targetOf, hosts } = await open('n1 ansible_user=own ansible_port=1\nn2\nn3 ansible_host={{x}}', {
      user: 'flag',
      extraVars: ['ansible_port=2 ansible_password="a b"', '{"ansible_private_key_file": "~/key"}'],
      hostEdits: [
        { name: 'n3', address: '192.0.2.3', port: 3, user: null },
        { name: 'added', address: '192.0.2.4', port: null, user: 'new' },
      ],
    });
    expect(await Promise.all(hosts.map(({ name }) => targetOf(name)))).toMatchObject([
      { name: 'added', address: '192.0.2.4', user: 'new', port: 2 },
      { name: 'n1', user: 'own', port: 2, password: 'a b', privateKey: join(homedir(), 'key') },
      { name: 'n2', user: 'flag' },
      { name: 'n3', address: '192.0.2.3', port: 3 },
    ]);
  });

  test('a bastion carries every host that has no proxy of its own', async () => {
    const { targetOf } = await open(
      `n1 ansible_private_key_file=/k\nn2 ansible_ssh_common_args='-o ProxyCommand="nc %h %p"'\n[bastion]\ngate ansible_user=jump`,
    );
    const n1 = await targetOf('n1');
    expect(n1.bastion).toMatchObject({ name: 'gate', user: 'jump', privateKey: n1.privateKey, bastion: null });
    expect(await targetOf('n2')).toMatchObject({ bastion: null, sshArguments: ['-o', 'ProxyCommand=nc %h %p'] });
    expect((await targetOf('gate')).bastion).toBeNull();
  });

  test.each([
    '',
    'ansible_host=localhost',
    'ansible_host=127.0.1.1',
    'ansible_host=::1',
    'ansible_host=::ffff:127.0.0.1',
    'ip=0.0.0.0',
  ])('a local connection with "%s" is refused', async (address) => {
    const { targetOf } = await open(`n1 ansible_connection=local ${address}`);
    await expect(targetOf('n1')).rejects.toThrow(/ansible_connection=local and no address of its own/);
  });

  test('a local connection with a real address is reached there', async () => {
    expect((await (await open('n1 ansible_connection=local ip=192.0.2.1')).targetOf('n1')).address).toBe('192.0.2.1');
  });
});

test.skipIf(process.platform === 'win32')('a script is shown, and runs only once it is approved', async () => {
  const script = `#!/bin/sh\ntouch "$0.ran"\n[ "$1" = --list ] && echo '{"etcd": ["n1"]}' || echo '{"ansible_port": 7}'`;
  const inventory = join(writeTree({ hosts: script }, scratch), 'hosts');
  await expect(open({}, { inventory })).rejects.toMatchObject({ kind: 'refused' });
  expect(existsSync(`${inventory}.ran`)).toBe(false);
  const { hosts, asked } = await open({}, { inventory }, ['yes']);
  expect(asked).toMatchObject([{ kind: 'confirm', code: script }]);
  expect(hosts).toMatchObject([{ name: 'n1', port: 7, roles: ['etcd'] }]);
});

test('a folder is read without its secrets, and a forgotten .ini overrides nothing', async () => {
  const files = {
    'hosts.yaml': 'all: {hosts: {n1: {ansible_port: 2}}}',
    'inventory.ini': 'n1 ansible_port=1',
    vault_pass: 'hunter2',
    'credentials/key': 'abc123',
  };
  expect((await open({}, { inventory: writeTree(files, scratch) })).hosts).toMatchObject([{ name: 'n1', port: 2 }]);
});

test('stored options keep no password from -e', () => {
  const extraVars = [
    'ansible_user=ops ansible_become_pass=hunter2',
    '{"pw": "hunter2"}',
    'ansible_port=22',
    `ansible_ssh_common_args='-o ProxyCommand="sshpass -p hunter2 ssh"'`,
  ];
  expect(withoutSecrets({ user: 'u', extraVars })).toEqual({
    user: 'u',
    extraVars: ['{"ansible_user":"ops"}', 'ansible_port=22'],
  });
});

test('a declined script in a folder is skipped', async () => {
  const inventory = writeTree({ 'hosts.ini': 'n1', 'tidy.sh': '#!/bin/sh\nexit 1' }, scratch);
  expect((await open({}, { inventory })).hosts).toMatchObject([{ name: 'n1' }]);
});

const needsVault = { hosts: 'n1 ansible_user="{{ vault_user }}"', 'group_vars/all.yml': encryptedFile };

test('a declined vault password is asked for again at the next look, and an accepted one is kept', async () => {
  const options = { inventory: join(writeTree(needsVault, scratch), 'hosts') };
  const kept = [];
  let answer = null;
  const loaded = await loadInventory(options, async () => answer, kept);
  await expect(loaded.targetOf('n1')).rejects.toThrow();
  answer = PASSWORD;
  loaded.askAgain();
  expect((await loaded.targetOf('n1')).user).toBe('sealed');
  expect((await (await loadInventory(options, async () => null, kept)).targetOf('n1')).user).toBe('sealed');
});

describe('ansible.cfg', () => {
  const cfg =
    '\uFEFF[defaults]\r\nRemote_User = cfg ; ours\r\nremote_port: 2222\r\nprivate_key_file="keys/id"\r\n' +
    '#remote_user=old\r\nvault_password_file = missing\r\n[other]\r\nremote_user = other\r\n';
  const checkout = () =>
    writeTree({ 'ansible.cfg': cfg, 'cluster.yml': '', 'inventory/prod/hosts': 'n1\nn2 ansible_user=own' }, scratch);
  const openIn = (root, options = {}) => open({}, { inventory: join(root, 'inventory/prod/hosts'), ...options });

  test("is read from Kubespray's checkout, below flags and variables, and is not shown as the inventory's", async () => {
    const root = checkout();
    const { targetOf, hosts } = await openIn(root);
    expect(await targetOf('n1')).toMatchObject({ user: 'cfg', defaultPort: 2222, privateKey: join(root, 'keys/id') });
    expect((await targetOf('n2')).user).toBe('own');
    expect(hosts[0]).toMatchObject({ user: null, port: null });
    expect((await (await openIn(root, { user: 'flag' })).targetOf('n1')).user).toBe('flag');
  });

  test.skipIf(process.platform === 'win32')('is passed over in a world-writable folder', async () => {
    const root = checkout();
    chmodSync(root, 0o777);
    expect((await (await openIn(root)).targetOf('n1')).user).not.toBe('cfg');
  });

  test('is named by ANSIBLE_CONFIG, and opens the vault', async ({ onTestFinished }) => {
    const files = { 'my.cfg': '[defaults]\nvault_password_file=word', word: PASSWORD };
    vi.stubEnv('ANSIBLE_CONFIG', join(writeTree(files, scratch), 'my.cfg'));
    onTestFinished(() => void vi.unstubAllEnvs());
    const { targetOf, asked } = await open(needsVault);
    expect([(await targetOf('n1')).user, asked]).toEqual(['sealed', []]);
  });
});
