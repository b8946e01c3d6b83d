import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { connectFlags, writeInventory } from '../../electron/drill/scenario';
import { writeTree } from '../../electron/inventory/testing';
import { lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { expect, test } from '../support/fixtures';
import { measure, seconds } from './measure';

function ansible(program: string, args: string[], env = {}) {
  const options = { maxBuffer: 2 ** 30, env: { ...process.env, LC_ALL: 'C.UTF-8', ...env } };
  return promisify(execFile)(program, args, options).catch(({ message, stdout }) => {
    throw new Error(`${message}${stdout.match(/^.*(UNREACHABLE|FAILED)![^}]*/m)?.[0]}`);
  });
}

const hosts = Array.from({ length: 5000 }, (_, at) => ({
  name: `node${at}`,
  address: `198.18.${at >> 8}.${at & 255}`,
}));
const groups = { kube_control_plane: hosts.slice(0, 3), etcd: hosts.slice(0, 3), kube_node: hosts.slice(3) };
const groupLines = Object.entries(groups).flatMap(([group, members]) => [
  `[${group}]`,
  ...members.map(({ name }) => name),
]);
const singleFiles = {
  'hosts.ini': [
    ...hosts.map(({ name, address }) => `${name} ansible_host=${address} ip=${address}`),
    ...groupLines,
  ].join('\n'),
  'hosts.yaml': stringify({
    all: {
      hosts: Object.fromEntries(hosts.map(({ name, address }) => [name, { ansible_host: address, ip: address }])),
      children: Object.fromEntries(
        Object.entries(groups).map(([group, members]) => [
          group,
          { hosts: Object.fromEntries(members.map(({ name }) => [name, null])) },
        ]),
      ),
    },
  }),
};

const hostVars = hosts.map(({ name, address }) => [
  `host_vars/${name}.yml`,
  stringify({ ansible_host: address, ip: address }),
]);
const inventories = {
  ...Object.fromEntries(Object.entries(singleFiles).map(([name, text]) => [name, { [name]: text }])),
  'hosts.ini and a host_vars file each': { 'hosts.ini': groupLines.join('\n'), ...Object.fromEntries(hostVars) },
};

for (const [name, files] of Object.entries(inventories)) {
  test(`an inventory of 5,000 hosts in ${name}`, async ({ requorum, home }) => {
    const file = join(writeTree(files, home), Object.keys(files)[0]);
    await measure(`5,000 hosts in ${name}`, async () => ({
      'requorum inventory, s': await seconds(async () =>
        expect((await requorum(['inventory', '-i', file, '--json'])).json().hosts).toHaveLength(5000),
      ),
      'ansible-inventory --list, s': await seconds(() => ansible('ansible-inventory', ['-i', file, '--list'])),
    }));
  });
}

test('a survey of 100 hosts', async ({ lab, requorum }) => {
  for (let batch = 0; batch < 10; batch++) await lab.boot(Array.from({ length: 10 }, (_, at) => `w${batch}${at}`));
  const connect = await writeInventory(lab, { kube_node: lab.hosts }, {});
  const login = ['-i', connect.inventory, '-u', lab.login.user, '--private-key', lab.privateKey];
  const ssh = [
    '-F',
    '/dev/null',
    '-o',
    `UserKnownHostsFile=${lab.knownHosts}`,
    '-i',
    lab.privateKey,
    '-l',
    lab.login.user,
  ];
  // Without ControlPersist no ssh outlives the command, and each sample logs in afresh, as Requorum does.
  const settings = {
    ANSIBLE_PIPELINING: '1',
    // With 50 logins on two cores, sudo takes longer than Ansible's default of 10 s.
    ANSIBLE_TIMEOUT: '300',
    ANSIBLE_GATHER_TIMEOUT: '300',
    ANSIBLE_SSH_ARGS: `-F /dev/null -o UserKnownHostsFile=${lab.knownHosts}`,
    ANSIBLE_PYTHON_INTERPRETER: '/usr/bin/python3',
  };
  await measure('100 hosts over SSH', async () => ({
    'requorum diagnose, s': await seconds(async () => {
      const diagnosis = await requorum(['diagnose', ...connectFlags(connect), '--json']);
      expect(diagnosis.json().hosts.filter(({ state }) => state === 'healthy')).toHaveLength(100);
    }),
    'ssh HOST sudo true, s': await seconds(() =>
      Promise.all(lab.hosts.map(({ address }) => promisify(execFile)('ssh', [...ssh, address, 'sudo', 'true']))),
    ),
    'ansible -m setup, 50 forks, s': await seconds(() =>
      ansible('ansible', ['all', ...login, '-b', '-m', 'setup', '-f', '50'], settings),
    ),
  }));
});

test('long journals', async ({ requorum, home }) => {
  mkdirSync(join(home, 'runs'), { recursive: true });
  for (const lines of [2_000, 20_000, 200_000]) {
    const events = lostQuorumJournal();
    const at = events.findIndex(({ type }) => type === 'log');
    const padded = [...events.slice(0, at), ...Array(lines).fill(events[at]), ...events.slice(at)];
    const run = '20260314-030700-0000';
    writeFileSync(join(home, 'runs', `${run}.jsonl`), padded.map((event) => `${JSON.stringify(event)}\n`).join(''));
    await measure(`A journal with ${lines} log entries`, async () => ({
      'report as HTML, s': await seconds(async () =>
        expect((await requorum(['report', run, '--format', 'html'])).code).toBe(0),
      ),
      'resume, up to its question, s': await seconds(async () =>
        expect((await requorum(['resume', run])).code).toBe(3),
      ),
    }));
  }
});
