// Stopping, retrying, skipping, locking and undoing, with the engine in this process so that its pace can be steered.
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, keysOn, membersOf, expectUndone, test, YES } from './support/fixtures';
import { steer } from './support/steer';

const REPLACE_TWO = ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'];
const replaceTwo = {
  gone: [
    { host: 'n2', replacement: 'n4' },
    { host: 'n3', replacement: 'n5' },
  ],
  confirmOff: true,
};

test('a second operator is locked out, a reboot mid-run is safe, and undo puts everything back', async ({
  startDrill,
  home,
}) => {
  const drill = await startDrill('quorum-lost');
  const { etcd, member, spares, requorum } = drill;
  const files = sh`cd /etc; sha256sum etcd.env ssl/etcd/ssl/*; ls systemd/system/etcd*`;
  const before = await member(1).run(files);

  const stopped = await steer(drill, replaceTwo, async ({ step }) => {
    if (step === 'etcd/stop/n1') {
      // Every script carries and reads this line, so it must stay short.
      const holder = JSON.parse(await member(1).run(sh`cat /run/requorum/lock`));
      expect(Object.keys(holder)).toEqual(['run', 'operator', 'machine', 'pid', 'sitting']);
      const rival = await requorum(['recover', ...REPLACE_TWO, ...YES], { REQUORUM_HOME: `${home}-rival` });
      expect([rival.code, rival.stderr]).toEqual([3, expect.stringMatching(/is locked by \S+@\S+, for run \d/)]);
    }
    return step === 'etcd/swap' ? { kind: 'stop' } : undefined;
  });
  expect(stopped.outcome).toBe('partial');
  await member(1).powerOff();
  await member(1).powerOn();
  expect((await member(1).exec('systemctl start etcd; systemctl is-active etcd')).stdout.toString()).toBe('inactive\n');
  await expectOutcome(requorum(['resume', ...YES]));
  expect(await membersOf(etcd, member(1))).toHaveLength(3);

  await expectUndone(requorum(['undo', ...YES]));
  expect(await member(1).run(files)).toBe(before);
  expect(await spares[0].run(sh`find /usr/local/bin /etc /var/lib/etcd -xdev -ipath '*etcd*' -type f`)).toBe('');
  // The old cluster is whole again once its hosts are back.
  await Promise.all([member(2).powerOn(), member(3).powerOn()]);
  await etcd.gateway.caughtUp(etcd.members);
  await expectHealthy(etcd, etcd.members);
  expect((await requorum(['resume', ...YES])).code).toBe(3);
});

test('undo refuses to drop a newer write, even one that the survivor missed @long', async ({ startDrill }) => {
  const { etcd, member, spares, requorum } = await startDrill('quorum-lost');
  await expectOutcome(requorum(['recover', ...REPLACE_TWO, ...YES]));
  await etcd.stop(member(1));
  await etcd.write(1, [spares[0], spares[1]]);
  const refused = await requorum(['undo', ...YES]);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining('newer write')]);
  expect((await keysOn(etcd, spares[0])).size).toBe(101);
});

test('a failed step is retried, and an optional one skipped with its reason @long', async ({ startDrill }) => {
  const drill = await startDrill('one-lost');
  const { etcd, member, spares } = drill;
  const failures: string[] = [];
  const state = await steer(drill, { gone: [{ host: 'n3', replacement: 'n4' }] }, async ({ step, why }) => {
    if (step === 'etcd/retire/n3') return { kind: 'skip', step, reason: 'It burned down.' };
    if (why === 'failed') failures.push(step);
    if (step !== 'install/n4/certificates') return undefined;
    if (why === 'next') await spares[0].write('/usr/local/sbin/openssl', '#!/bin/sh\nexit 1', { mode: 0o755 });
    else await spares[0].run(sh`rm /usr/local/sbin/openssl`);
    return undefined;
  });
  expect([state.outcome, failures]).toEqual(['recovered', ['install/n4/certificates']]);
  expect(state.steps.get('install/n4/certificates')!.attempts.map(({ result }) => result)).toEqual(['failed', 'done']);
  expect(state.steps.get('etcd/retire/n3')!.reason).toBe('The operator skipped it: It burned down.');
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
});

test("a dead run's lock is taken over, and a gone member that returns is not forced out @long", async ({
  startDrill,
}) => {
  const drill = await startDrill('one-lost');
  const { etcd, member } = drill;
  const holder = JSON.stringify({ run: '20260101-000000-0000', operator: 'ops@laptop', machine: 'laptop', pid: 1 });
  await member(1).run(sh`mkdir /run/requorum; cd /run/requorum; echo ${holder} >lock; touch -d '1 minute ago' lock`);
  const state = await steer(drill, { gone: [{ host: 'n3', replacement: null }] }, async ({ step }) => {
    if (step !== 'etcd/remove/n3') return undefined;
    await member(3).powerOn();
    await etcd.gateway.caughtUp(etcd.members);
    // The runner trusts a probe for five seconds.
    await new Promise((resolve) => setTimeout(resolve, 5000));
    return undefined;
  });
  expect(state).toMatchObject({ outcome: 'refused', problem: { message: expect.stringContaining('is not gone') } });
  await expectHealthy(etcd, etcd.members);
});
