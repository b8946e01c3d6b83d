import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { anInventoryHost } from '../../shared/testing/scenario';
import { correctInventory } from './correct';
import { writeTree } from './testing';

const scratch = writeTree({});
afterAll(() => rmSync(scratch, { recursive: true }));

async function correct(files, changes) {
  const folder = writeTree(files, scratch);
  const result = await correctInventory(folder, { gone: [], memberNames: {}, addedHosts: [], ...changes });
  for (const [name, text] of Object.entries(files)) expect(readFileSync(join(folder, name), 'utf8')).toBe(text);
  return Object.fromEntries(result.map(({ name, text }) => [name, text]));
}

const replaceFirst = {
  gone: [{ host: 'n1', replacement: 'n4' }],
  memberNames: { n2: 'etcd2', n4: 'etcd4' },
  addedHosts: [anInventoryHost('n4')],
};

test('INI keeps its comments, its line ends and the host whose name only starts alike', async () => {
  const hosts =
    '# prod\n[kube-master]\nn[1:2]  ansible_user=ops # ours\n\n[etcd:children]\nkube-master\n\n[kube_node]\nn10\n\n[broken_etcd]\nn1\n';
  const fixed =
    '# prod\n[kube-master]\nn2  ansible_user=ops etcd_member_name=etcd2 # ours\nn4 ansible_host=192.0.2.14 etcd_member_name=etcd4\n\n[etcd:children]\nkube-master\n\n[kube_node]\nn10\n\n[broken_etcd]\n';
  expect(await correct({ hosts: hosts.replaceAll('\n', '\r\n') }, replaceFirst)).toEqual({
    hosts: fixed.replaceAll('\n', '\r\n'),
  });
});

test('YAML keeps its comments and spacing, and what others took from the gone host', async () => {
  const hosts = `all:
    hosts:
        # rack one
        n1: &first
            ansible_port: 022
        n2: *first
        n10: {ansible_user: y,   token: !vault abc}   # spare
    children:
        kube_control_plane:
            hosts: &masters
                n1:
                n2:
        etcd:
            hosts: *masters
`;
  expect((await correct({ hosts }, replaceFirst)).hosts).toBe(`all:
    hosts:
        # rack one
        n2:
            ansible_port: 022
            etcd_member_name: etcd2
        n10: {ansible_user: y,   token: !vault abc}   # spare
        n4:
            ansible_host: 192.0.2.14
            etcd_member_name: etcd4
    children:
        kube_control_plane:
            hosts:
                n2:
                n4:
        etcd:
            hosts:
                n2:
                n4:
`);
});

test('JSON stays JSON', async () => {
  const hosts = JSON.stringify({ etcd: { hosts: { n1: null, n2: { ansible_port: 22 } } } });
  expect(JSON.parse((await correct({ hosts }, replaceFirst)).hosts).etcd.hosts).toEqual({
    n2: { ansible_port: 22, etcd_member_name: 'etcd2' },
    n4: { ansible_host: '192.0.2.14', etcd_member_name: 'etcd4' },
  });
});

test.each([
  ['[etcd]\nn1\nn2\n', '[etcd]\nn2\nn1\n'],
  ['[etcd:children]\na\nb\n[a]\nn1\n[b]\nn2\n', '[etcd:children]\na\nb\n[a]\nn1\n[b]\nn2\n\n[etcd]\nn2\n'],
  ['etcd:\n  hosts:\n    n1:\n    n2:\n', 'etcd:\n  hosts:\n    n2:\n    n1:\n'],
  ['[etcd]\nn2\n[broken_etcd]\nn1 ip=192.0.2.1\n', '[etcd]\nn2\nn1\n[broken_etcd]\n\n[all]\nn1 ip=192.0.2.1\n'],
  [
    'etcd:\n  hosts:\n    n2:\nbroken_etcd:\n  hosts:\n    n1:\n      ip: 192.0.2.1\n',
    'etcd:\n  hosts:\n    n2:\n    n1:\nbroken_etcd:\n  hosts: {}\nall:\n  hosts:\n    n1:\n      ip: 192.0.2.1\n',
  ],
])('a reinstalled host stays, and is never first, in %j', async (hosts, fixed) => {
  expect(await correct({ hosts }, { gone: [{ host: 'n1', replacement: 'n1' }] })).toEqual({ hosts: fixed });
});

test('values change in the file that sets them', async () => {
  const files = {
    hosts: '[etcd]\nn2\n[kube_control_plane]\nn2\n[all:vars]\nsupplementary_addresses_in_ssl_keys = ["bad,"]\n',
    'host_vars/n2.yml': 'etcd_member_name: old\n',
    'group_vars/all/all.yml': '# balancer\nloadbalancer_apiserver:\n  address: 192.0.2.11 # n1\n  port: 6443\n',
  };
  const variables = {
    'loadbalancer_apiserver.address': '192.0.2.12',
    supplementary_addresses_in_ssl_keys: ['good'],
    unset: 'x',
  };
  expect(await correct(files, { memberNames: { n2: 'etcd2' }, variables })).toEqual({
    hosts: files.hosts.replace('bad,', 'good'),
    'host_vars/n2.yml': 'etcd_member_name: etcd2\n',
    'group_vars/all/all.yml': files['group_vars/all/all.yml'].replace('.11', '.12'),
  });
});

test("the vault's password files are no part of the inventory, whatever their names", async () => {
  const checkout = { 'cluster.yml': '', 'ansible.cfg': '[defaults]\nvault_password_file = prod/named\n' };
  const files = { 'prod/hosts': '[etcd]\nn1\nn2\n', 'prod/given': '[open sesame', 'prod/named': '[sesame, open' };
  const folder = join(writeTree({ ...checkout, ...files }, scratch), 'prod');
  const corrected = await correctInventory(folder, replaceFirst, join(folder, 'given'));
  expect(corrected.map(({ name }) => name)).toEqual(['hosts']);
});

test.each(['#!/bin/sh\n', '$ANSIBLE_VAULT;1.1;AES256\n00', '{"etcd": {"hosts": ["n1", "n2"]}}'])(
  '%j is refused',
  async (hosts) => {
    await expect(correct({ hosts }, replaceFirst)).rejects.toMatchObject({ kind: 'refused' });
  },
);
