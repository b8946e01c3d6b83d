// Which machine and which cluster is answering, what was not seen, and who holds the lock.
import { spawnSync } from 'node:child_process';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { etcdLayer } from '../electron/drill/images';
import { connectFlags, writeInventory } from '../electron/drill/scenario';
import { sh } from '../electron/host';
import { BUILT_COMMAND } from './support/cli';
import { installEtcd } from './support/drill-options';
import { expect, expectHealthy, expectOutcome, fingerprint, keysOn, statusOf, test, YES } from './support/fixtures';
import { steer } from './support/steer';

/** Makes this address all that the inventory says of a name. */
async function point({ inventory }, name: string, address: string) {
  const text = await readFile(inventory, 'utf8');
  await writeFile(inventory, text.replace(new RegExp(`(?<=^${name} ansible_host=).*`, 'm'), address));
}

const QUICK = { ETCD_ELECTION_TIMEOUT: '1250' };

const outline = ({ findings }) => findings.map(({ id, hosts }) => `${id} ${hosts}`);
const statesIn = ({ hosts }) => hosts.map(({ name, state }) => `${name} ${state}`);

async function expectRefusal(command, reason: string) {
  const { code, stdout, stderr } = await command;
  expect.soft([code, stdout + stderr]).toEqual([3, expect.stringContaining(reason)]);
}

/** `onPause` returns true to stop the run, as a failed step does. */
const runUntil = (connect, choices, onPause: (step: string) => boolean) =>
  steer({ connect }, choices, ({ step, why }) => (why === 'failed' || onPause(step) ? { kind: 'stop' } : undefined));

/** As if all were made from one image, and never given an identity of their own. */
function makeClones(hosts) {
  const script = sh`echo 0123456789abcdef0123456789abcdef >/etc/machine-id; hostname clone`;
  return Promise.all(hosts.map((host) => host.run(script)));
}

test('two names for one machine are a finding and stop the plan, while clones stay apart', async ({ startDrill }) => {
  const { lab, etcd, member, spares, connect, requorum } = await startDrill('healthy', { spares: 2 });
  await makeClones(lab.hosts);

  await point(connect, 'n3', member(2).address);
  const misaddressed = (await requorum(['diagnose', '--json'])).json();
  expect.soft(outline(misaddressed)[0]).toBe('same-machine n3');
  expect.soft(statesIn(misaddressed)).toEqual(['n1 healthy', 'n2 healthy', 'n3 unknown', 'n4 spare', 'n5 spare']);
  await expectRefusal(requorum(['plan']), 'n3 and n2 are two names for one machine');
  await point(connect, 'n3', member(3).address);

  await member(3).powerOff();
  const second = `${lab.subnet}.200`;
  await member(1).run(sh`ip address add ${second}/24 dev eth0`);
  await point(connect, 'n4', second);
  await point(connect, 'n5', spares[0].address);
  const replace = ['plan', '--replace', 'n3=n4', '--accept-new-host-keys'];
  await expectRefusal(requorum(replace), 'n4 and n1 are two names for one machine');

  await point(connect, 'n4', spares[0].address);
  await expectRefusal(requorum(['recover', '--replace', 'n3=n5', ...YES]), 'two names for one machine');
  await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...YES]));

  // The clean-up of the gone host stays open while its name leads to a member.
  await point(connect, 'n3', spares[0].address);
  const resumed = await expectOutcome(requorum(['resume', ...YES]));
  expect(resumed.steps.find(({ id }) => id === 'etcd/retire/n3')).toMatchObject({
    status: 'skipped',
    reason: expect.stringContaining('n3 and n4 are two names for one machine'),
  });
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
});

test('resume and undo refuse another machine, but not a rebooted one', async ({ startDrill, home }) => {
  const { lab, etcd, member, spares, connect, requorum } = await startDrill('one-lost', { spares: 2 });
  const [n4, n5] = spares;
  await makeClones(lab.hosts.filter(({ isOn }) => isOn));
  const choices = { gone: [{ host: 'n3', replacement: 'n4' }] };
  const stopped = await runUntil(connect, choices, (step) => step.endsWith('/n4/add'));
  expect(stopped.outcome).toBe('partial');

  await point(connect, 'n4', n5.address);
  const before = await fingerprint([member(1), member(2), n5]);
  const refuseBoth = async () => {
    for (const command of ['resume', 'undo']) {
      const { code, stderr } = await requorum([command, ...YES]);
      expect([code, stderr]).toEqual([3, expect.stringContaining('n4 and n5 are two names for one machine')]);
    }
  };
  await refuseBoth();

  // The first release recorded no more of a machine than its name and addresses.
  const journal = join(home, 'runs', (await readdir(join(home, 'runs')))[0]);
  const recorded = await readFile(journal, 'utf8');
  await writeFile(journal, recorded.replaceAll(/"(boot|installation)":"[^"]*",/g, ''));
  await refuseBoth();
  expect(await fingerprint([member(1), member(2), n5])).toEqual(before);
  await writeFile(journal, recorded);

  await point(connect, 'n4', n4.address);
  await n4.powerOff();
  await n4.powerOn();
  await expectOutcome(requorum(['resume', ...YES]));
  await expectHealthy(etcd, [member(1), member(2), n4]);
});

test('another cluster on a host in no group is named, and never touched', async ({ startDrill }) => {
  const { lab, etcd, member, requorum } = await startDrill('healthy', { settings: QUICK });
  const [n4] = await lab.boot(['n4'], { layers: [await etcdLayer('3.5')] });
  const other = await installEtcd([n4], { keys: 300, settings: QUICK });
  await n4.run(sh`echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env`);
  await other.etcdctl(n4, ['snapshot', 'save', '/var/backups/etcd-other.db']);
  await etcd.etcdctl(member(1), ['snapshot', 'save', '/root/ours.db']);
  await writeInventory(lab, { etcd: etcd.members }, {});
  await Promise.all(etcd.members.map((host) => host.run(sh`systemctl kill -s KILL etcd; systemctl stop etcd`)));
  const before = await fingerprint([n4]);

  const diagnosis = (await requorum(['diagnose', '--json'])).json();
  expect.soft(diagnosis).toMatchObject({ verdict: 'critical', clusters: [{ quorum: 'lost', voters: 3 }] });
  expect.soft(outline(diagnosis)).toContain('other-cluster n4');
  expect.soft(statesIn(diagnosis)).toContain('n4 foreign');

  const restore = (await requorum(['plan', '--snapshot', 'n1:/root/ours.db', '--accept-data-loss', '--json'])).json();
  expect.soft(new Set(restore.steps.flatMap(({ host }) => host ?? []))).toEqual(new Set(['n1', 'n2', 'n3']));
  expect.soft(restore.sources.filter(({ place }) => place.host === 'n4')).toEqual([]);

  await expectOutcome(requorum(['recover', ...YES]));
  expect(await fingerprint([n4])).toEqual(before);
  expect((await keysOn(other, n4)).size).toBe(300);
  await expectHealthy(etcd, etcd.members);
});

test('a member that started again alone leads to the others, or is not called healthy', async ({
  startDrill,
  requorum,
}) => {
  const { member, connect } = await startDrill('split-cluster');
  const { inventory, ...login } = connect;
  const flags = [...connectFlags(login), '--host', member(1).address, '--json'];

  const found = (await requorum(['diagnose', ...flags])).json();
  expect.soft(found.hosts.map(({ name }) => name)).toEqual(['n1', 'n2', 'n3']);
  expect.soft(outline(found)[0]).toBe('split-cluster n1');

  await Promise.all([2, 3].map((place) => member(place).run(sh`rm /etc/sudoers.d/operator`)));
  const alone = await requorum(['diagnose', ...flags]);
  expect([alone.code, alone.json().verdict, outline(alone.json())[0]]).toEqual([1, 'unknown', 'members-unseen ']);
  expect(alone.json().findings[0].evidence.map(({ text }) => text)).toEqual([
    expect.stringContaining('cluster ID mismatches'),
    expect.stringContaining('certificates of n2 and n3'),
  ]);
});

test('where nothing was seen, every export says unknown and gives the cause', async ({ lab, requorum }) => {
  const [blank, denied] = await lab.boot(['blank', 'denied']);
  await denied.run(sh`echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/operator`);
  const login = connectFlags(lab.login);
  const cases: [flags: string[], cause: RegExp][] = [
    [['--host', blank.address], /No host that answered has etcd/],
    [['--host', denied.address], /sudo/],
    [['--host', `${blank.address}:2222`], /refused the connection/],
    [['--host', `${lab.subnet}.99`, '--ssh-config', join(lab.folder, 'missing')], /SSH config \S+ does not exist/],
  ];
  for (const [flags, cause] of cases) {
    const diagnose = (...format: string[]) => requorum(['diagnose', ...login, ...flags, ...format]);
    const [json, ...documents] = await Promise.all([
      diagnose('--json'),
      diagnose('--format', 'md'),
      diagnose('--format', 'html'),
    ]);
    expect.soft([json.code, json.json().verdict]).toEqual([1, 'unknown']);
    expect.soft(json.json().headline).toMatch(cause);
    expect.soft(json.stderr.includes('answers')).toBe(flags[1] === blank.address);
    for (const { stdout } of documents) {
      expect.soft(stdout).toContain('Unknown');
      expect.soft(stdout).not.toMatch(/Healthy|Nothing is wrong/);
    }
  }
});

test('a member whose host cannot be read is unknown, and is not rebuilt over @long', async ({ startDrill }) => {
  const { member, requorum } = await startDrill('all-stopped');
  await member(2).write('/usr/local/sbin/stat', '#!/bin/sh\nexec sleep 600\n', { mode: 0o755 });
  await member(3).powerOff();
  const gone = ['--remove', 'n2', '--remove', 'n3', '--confirm-off'];
  const [diagnosis, plan] = await Promise.all([
    requorum(['diagnose', '--json']),
    requorum(['plan', ...gone, '--json']),
  ]);
  expect
    .soft(diagnosis.json().clusters[0].members.map(({ state }) => state))
    .toEqual(['stopped', 'unknown', 'unreachable']);
  expect(plan.json()).toMatchObject({
    steps: [],
    refusals: [expect.stringContaining('n2 answers, but could not be read')],
  });
});

test('a laptop of the same name is kept out', async ({ startDrill, home }) => {
  const { connect } = await startDrill('member-down');
  let rival;
  await runUntil(connect, { gone: [] }, (step) => {
    if (step !== 'etcd/start/n3') return false;
    // It has this machine's name, and cannot see its processes.
    const laptop = ['--pid', '--fork', '--mount-proc', process.execPath, BUILT_COMMAND];
    const env = { ...process.env, REQUORUM_HOME: `${home}-rival` };
    rival = spawnSync('unshare', [...laptop, 'recover', ...connectFlags(connect), ...YES], { encoding: 'utf8', env });
    return true;
  });
  expect([rival.status, rival.stderr]).toEqual([3, expect.stringContaining('is locked by')]);
});

test('a host that is only cleaned up is locked too', async ({ startDrill }) => {
  const { member, requorum } = await startDrill('member-wiped');
  const holder = JSON.stringify({ run: '20260101-000000-0000', operator: 'ops@laptop', machine: 'laptop', pid: 1 });
  await member(3).run(sh`mkdir /run/requorum; cd /run/requorum; echo ${holder} >lock; touch -d '5 minutes' lock`);
  const locked = (await requorum(['recover', '--remove', 'n3', ...YES])).json();
  expect(locked.steps.filter(({ status }) => status === 'failed')).toMatchObject([
    { id: 'etcd/retire/n3', reason: expect.stringContaining('n3 is locked by ops@laptop') },
  ]);

  await member(3).run(sh`rm /run/requorum/lock`);
  expect(statusOf(await expectOutcome(requorum(['resume', ...YES])), 'etcd/retire/n3')).toBe('done');
  expect(await member(3).run(sh`ls /run/requorum`)).not.toContain('lock');
});
