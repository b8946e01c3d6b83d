// A second thing goes wrong. What the run then says was seen, and the moves that it offers work.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { sh } from '../electron/host';
import { createEngine } from '../electron/run/create-engine';
import { expect, expectHealthy, expectOutcome, expectUndone, keysOn, statusOf, test, YES } from './support/fixtures';
import { steer } from './support/steer';

const REPLACE_TWO = ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'];
const REMOVE_TWO = ['--remove', 'n2', '--remove', 'n3', '--confirm-off'];
const lose = (...replacements: (string | null)[]) => ({
  gone: replacements.map((replacement, at) => ({ host: `n${at + 2}`, replacement })),
  confirmOff: true,
});
const STOP = { kind: 'stop' } as const;
const kinds = ({ moves }) => moves.map(({ kind }) => kind);
const follow = ({ command }) => [...split(command).slice(1), ...YES];
const states = ({ observed }) => observed.members.map(({ host, state }) => `${host} ${state}`);
const journalOf = (home: string, run: string) => join(home, 'runs', `${run}.jsonl`);
const newEngine = () => createEngine({ ask: async () => null, onHost() {}, onEvent() {} });

test('a voter that dies shows as a lost quorum, fails the step by name, and an undo goes without it', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('quorum-lost');
  const { etcd, member, spares, requorum } = drill;
  const lastQuorum = async () => {
    const [{ observed }] = await newEngine().listRuns();
    return observed?.quorum;
  };
  let isPromoted = false;
  let offered;
  const { run } = await steer(drill, lose('n4', 'n5'), async ({ step, why, moves }) => {
    if (why === 'failed') return ((offered = moves), STOP);
    if (isPromoted && spares[0].isOn) {
      await expect.poll(lastQuorum, { timeout: 60_000 }).toBe('held');
      await spares[0].powerOff();
      await expect.poll(lastQuorum, { timeout: 60_000 }).toBe('lost');
      return { kind: 'continue', stepByStep: false, step };
    }
    isPromoted ||= step === 'etcd/join/n4/promote';
    return undefined;
  });
  const report = (await requorum(['report', '--json'])).json();
  expect(report).toMatchObject({ observed: { quorum: 'lost' }, outage: { to: null } });
  expect(report.problem.message).toContain('n4');
  expect(states(report)).toContain('n4 unreachable');
  expect([kinds(report), kinds({ moves: offered })]).toEqual([
    ['plan', 'undo'],
    ['plan', 'undo'],
  ]);
  expect(report.moves[1].command).toBe(`requorum undo ${run} --remove n4 --confirm-off --accept-data-loss`);

  const before = readFileSync(journalOf(home, run), 'utf8');
  for (const [flags, reason] of [
    [['--remove', 'n4'], 'may hold newer writes'],
    [['--remove', 'n1'], 'SSH reaches it'],
  ] as const) {
    const refused = await requorum(['undo', ...flags, ...YES]);
    expect([refused.code, refused.json().reason]).toEqual([3, expect.stringContaining(reason)]);
  }
  expect(readFileSync(journalOf(home, run), 'utf8')).toBe(before);

  const undone = await expectUndone(requorum(follow(report.moves[1])));
  expect(undone).toMatchObject({ observed: { quorum: 'lost' }, followUps: [{ host: 'n4', urgent: true }] });
  expect(states(undone)).toEqual(['n1 running', 'n2 unreachable', 'n3 unreachable']);
  await Promise.all([member(2).powerOn(), member(3).powerOn()]);
  await etcd.gateway.caughtUp(etcd.members);
  await expectHealthy(etcd, etcd.members);
});

test('a restore that loses a host before the swap is undone without it @long', async ({ startDrill }) => {
  const drill = await startDrill('healthy');
  const { etcd, member, requorum } = drill;
  await etcd.etcdctl(member(1), ['snapshot', 'save', '/root/backup.db']);
  await etcd.write(5);
  const choices = { gone: [], snapshot: { host: 'n1', path: '/root/backup.db' }, acceptDataLoss: true };
  await steer(drill, choices, async ({ step }) => (step === 'etcd/swap' ? STOP : undefined));
  await member(3).powerOff();

  const refused = await requorum(['resume', ...YES]);
  expect([refused.code, kinds(refused.json())]).toEqual([3, ['plan', 'undo']]);
  const [plan, undo] = refused.json().moves;
  expect([plan.text, undo.gone, undo.confirmOff]).toEqual([expect.stringContaining('If n3'), ['n3'], undefined]);
  const undone = await expectUndone(requorum(follow(undo)));
  expect(states(undone)).toEqual(['n1 serving', 'n2 serving', 'n3 unreachable']);
  expect(statusOf(undone, 'etcd/stop/n3')).toBe('skipped');
  expect(await keysOn(etcd, member(2))).toEqual(etcd.keys);
});

test('an undone rebuild is reported as it then is, and so is its damaged or lost journal @long', async ({
  startDrill,
  home,
}) => {
  const { member, requorum } = await startDrill('quorum-lost');
  const recovered = await expectOutcome(requorum(['recover', ...REMOVE_TWO, ...YES]));
  expect(recovered).toMatchObject({ moves: [], observed: { quorum: 'held' }, after: [{ members: [{ lag: null }] }] });
  const undone = await expectUndone(requorum(['undo', ...YES]));
  expect(undone).toMatchObject({ observed: { quorum: 'lost' }, outage: { to: null }, moves: [{ kind: 'plan' }] });
  for (const { path } of undone.backups) expect(await member(1).run(sh`find ${path} -type f`)).not.toBe('');
  expect((await requorum(['report'])).stdout).not.toMatch(/Quorum held|Recovered|Ended at/);

  const file = journalOf(home, undone.run);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"type":"step-ended"', '"type:'));
  expect(await newEngine().listRuns()).toMatchObject([{ run: undone.run, damage: expect.stringContaining('damaged') }]);
  const expectPlan = async (message: string) => {
    for (const command of ['resume', 'undo', 'report']) {
      const { code, json } = await requorum([command, '--json']);
      expect([code, json().error.message, kinds(json())]).toEqual([2, expect.stringContaining(message), ['plan']]);
    }
  };
  await expectPlan('is damaged');
  rmSync(file);
  await expectPlan('no run yet');
});

test('clean-up needs neither the inventory nor the old members, and leaves the run recovered @long', async ({
  startDrill,
}) => {
  const { connect, etcd, member, spares, requorum } = await startDrill('one-lost');
  const { run } = await expectOutcome(requorum(['recover', '--replace', 'n3=n4', ...YES]));
  writeFileSync(connect.inventory, readFileSync(connect.inventory, 'utf8').replace(/^n3\b.*\n/gm, ''));
  // etcd turns a new member down for some seconds after another has connected.
  const add = ['member', 'add', 'n9', '--learner', `--peer-urls=https://${member(1).address}:9`];
  await expect(() => etcd.etcdctl(member(1), add)).toPass();
  await spares[0].powerOff();

  const away = await expectOutcome(requorum(['resume', run, ...YES]));
  expect(away.cleanUp.open).toEqual(['etcd/retire/n3']);
  expect(
    (await newEngine().readRun(run)).filter((event) => 'step' in event && /retire/.test(event.step)),
  ).not.toContainEqual(expect.objectContaining({ type: 'step-changing' }));

  await member(3).powerOn();
  await member(3).run(sh`mount --bind /var/lib/etcd/member /var/lib/etcd/member`);
  const failed = await requorum(['resume', run, ...YES]);
  expect([failed.code, failed.json().outcome, kinds(failed.json())]).toEqual([1, 'recovered', ['plan']]);
  expect(failed.stderr).toContain('The clean-up failed');
  expect(await newEngine().listRuns()).toMatchObject([{ outcome: 'recovered', left: 'clean-up' }]);

  await member(3).run(sh`umount -l /var/lib/etcd/member`);
  const done = await expectOutcome(requorum(['resume', run, ...YES]));
  expect([statusOf(done, 'etcd/retire/n3'), done.cleanUp.open]).toEqual(['done', []]);
  expect(await member(3).run(sh`systemctl is-active etcd || true`)).not.toBe('active\n');
});

test('a full state folder stops the run cleanly, and it resumes once there is room @long', async ({
  startDrill,
  home,
}) => {
  const { etcd, member, requorum } = await startDrill('quorum-lost');
  mkdirSync(home, { recursive: true });
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', home]);
  try {
    const command = requorum(['recover', ...REPLACE_TWO, ...YES]);
    command.child.stderr.on('data', (text) => {
      if (/Stop etcd/.test(text)) expect(() => writeFileSync(join(home, 'filler'), Buffer.alloc(5e6))).toThrow();
    });
    const { code, stderr, json } = await command;
    expect([code, json().problem.advice, kinds(json())[0]]).toEqual([
      1,
      expect.stringContaining('Make room'),
      'resume',
    ]);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(await member(1).run(sh`ls /run/requorum`)).not.toContain('lock');
    rmSync(join(home, 'filler'));
    await expectOutcome(requorum(['resume', ...YES]));
    expect(await keysOn(etcd, member(1))).toEqual(etcd.keys);
  } finally {
    execFileSync('umount', ['-l', home]);
  }
});

test('what a killed run did not live to record is found, or given as a bound @long', async ({ startDrill, home }) => {
  const { requorum } = await startDrill('quorum-lost');
  const { run } = await expectOutcome(requorum(['recover', ...REMOVE_TWO, ...YES]));
  // As if it had been killed with these steps in flight, and nobody had seen etcd serve.
  const tidy = 'etcd/tidy/n1/members';
  const isLost = ({ type, step, clusters }) =>
    ['pass-ended', 'service-restored'].includes(type) ||
    clusters?.[0].quorum === 'held' ||
    (step === tidy && ['backup', 'step-ended'].includes(type));
  const lines = readFileSync(journalOf(home, run), 'utf8').split(/(?<=\n)/);
  writeFileSync(journalOf(home, run), lines.filter((line) => !isLost(JSON.parse(line))).join(''));
  expect(kinds((await requorum(['report', '--json'])).json())).toEqual(['resume', 'plan', 'undo']);

  const report = await expectOutcome(requorum(['resume', ...YES]));
  expect(statusOf(report, tidy)).toBe('done');
  expect(report.backups.map(({ path }) => path).join()).toContain('etcd.tidy.n1.members/original');
  expect(report.outage.endedAfter < report.sittings[1].startedAt).toBe(true);
  expect((await requorum(['report'])).stdout).toContain('Ended between');
});

test('a plan that no longer fits names what changed @long', async ({ startDrill }) => {
  const drill = await startDrill('member-down');
  const { outcome, problem, moves } = await steer(drill, { gone: [] }, async () => {
    await drill.member(1).run(sh`echo ETCD_QUOTA_BACKEND_BYTES=3000000000 >>/etc/etcd.env; systemctl restart etcd`);
    await drill.etcd.gateway.caughtUp([drill.member(1), drill.member(2)]);
  });
  expect([outcome, kinds({ moves })]).toEqual(['refused', ['plan']]);
  expect(problem?.message).toMatch(/would alter .*quota-backend-bytes/);
});

test('an etcd that keeps crashing fails its step with its own words @long', async ({ startDrill }) => {
  const drill = await startDrill('member-down');
  const { problem } = await steer(drill, { gone: [] }, async ({ step, why }) => {
    if (/start/.test(step)) await drill.member(3).run(sh`echo ETCD_MAX_WALS=many >>/etc/etcd.env`);
    return why === 'failed' ? STOP : undefined;
  });
  expect(problem?.message).toMatch(/^etcd on n3 (keeps crashing|has ended).*ETCD_MAX_WALS/);
});
