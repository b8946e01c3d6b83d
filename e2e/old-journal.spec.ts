// A journal that release 0.1.0 wrote until it was killed, against real hosts. The hosts are brought to that point by
// today's code, from that journal's own plan, so what only the old release left on a host is not covered.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Lab } from '../electron/drill/lab';
import { sh } from '../electron/host';
import { createEngine } from '../electron/run/create-engine';
import { parseJournal } from '../electron/run/journal';
import { foldJournal } from '../shared/journal/fold';
import { expect, expectHealthy, keysOn, membersOf, expectUndone, test as base, YES } from './support/fixtures';

const KILLED = join(__dirname, '../shared/journal/fixtures/v1/killed.jsonl.gz');

const test = base.extend({
  // The ids of the cluster and its members follow from their addresses, so these are the recording's.
  lab: async ({ skipSync }, use) => {
    const name = `${process.env.DRILL_PREFIX}-${process.pid}-old`;
    const lab = await Lab.start(name, { skipSync, subnet: '10.88.41' }, (lab) => lab.link().then(() => lab));
    await use(lab);
    await lab.down();
  },
});

/** Unlike `expectOutcome`, it does not expect the commands that the old plan showed: today's executors have their own. */
async function recovered(command) {
  const { code, stderr, json } = await command;
  expect([code, json().outcome], stderr).toEqual([0, 'recovered']);
  return json();
}

test('a run of release 0.1.0 is resumed before its first change and half-way, and undone', async ({
  startDrill,
  home,
}) => {
  const { lab, connect, etcd, member, spares, requorum } = await startDrill('quorum-lost');
  const files = sh`cd /etc; sha256sum etcd.env ssl/etcd/ssl/*; ls systemd/system/etcd*`;
  const before = await member(1).run(files);
  const engine = createEngine({
    ask: async () => null,
    onHost: () => undefined,
    onEvent: (event) => {
      if (event.type !== 'paused') return;
      const next = { kind: 'continue', stepByStep: true, step: event.step } as const;
      setImmediate(() => engine.command(event.step === 'etcd/join/n5/add' ? { kind: 'stop' } : next));
    },
  });
  await engine.connect(connect);
  const { lastEntry } = (await engine.diagnose()).hosts[0].etcd[0].disk;

  // Only the lab's folder and the end of the survivor's log differ from one drill to the next.
  const killed = gunzipSync(readFileSync(KILLED))
    .toString()
    .replaceAll('/srv/drill', lab.folder)
    .replaceAll('{"term":3,"index":11}', JSON.stringify(lastEntry));
  const recorded = foldJournal(parseJournal(killed, KILLED));
  const file = join(home, 'runs', `${recorded.run}.jsonl`);
  mkdirSync(join(home, 'runs'), { recursive: true });

  writeFileSync(file, `${killed.split('\n', 2).join('\n')}\n`);
  const halfWay = await engine.resume(recorded.run, { stepByStep: true, pauseOnFailure: false });
  await engine.close();
  expect(halfWay.problem?.message).toBe('The operator stopped the run.');
  const done = [...recorded.steps].filter(([, { status }]) => status === 'done').map(([id]) => id);
  const missed = done.filter((id) => halfWay.steps.get(id)?.status === 'not-started');

  // The run went side by side, and so was ahead with a few steps. Those are left to the resume.
  const lines = killed.split('\n').filter((line) => !missed.some((id) => line.includes(`"step":"${id}"`)));
  writeFileSync(file, lines.join('\n'));
  const pid = sh`systemctl show -p MainPID etcd`;
  const survivor = await member(1).run(pid);
  const report = await recovered(requorum(['resume', ...YES]));
  expect(await membersOf(etcd, member(1))).toHaveLength(3);
  expect(await keysOn(etcd, spares[1])).toEqual(etcd.keys);
  expect(await member(1).run(pid), 'the process that 0.1.0 gives temporary settings').not.toBe(survivor);
  expect(JSON.stringify(report.followUps)).toContain('left a timer on n1');

  const undone = await expectUndone(requorum(['undo', ...YES]));
  expect(undone.sittings.map(({ kind }) => kind)).toEqual(['recover', 'resume', 'undo']);
  expect(await member(1).run(files)).toBe(before);
  expect(readFileSync(file, 'utf8').startsWith(lines.join('\n'))).toBe(true);
  await Promise.all([member(2).powerOn(), member(3).powerOn()]);
  await etcd.gateway.caughtUp(etcd.members);
  await expectHealthy(etcd, etcd.members);
});
