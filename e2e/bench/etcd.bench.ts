import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { connectFlags } from '../../electron/drill/scenario';
import { SCENARIOS } from '../../electron/drill/scenarios';
import { expect, expectHealthy, test } from '../support/fixtures';
import { quorumLostWithLog } from '../support/long-log';
import { measure, onDrill, seconds } from './measure';
import { slowDownSsh } from './slow-link';
import { timedRecovery } from './timed';

const REPLACE_TWO = ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'];

test('one of three', ({ requorum, home }) =>
  measure('One of three is powered off', () =>
    onDrill(SCENARIOS['one-lost'], {}, async (drill) => {
      const diagnosis = requorum(['diagnose', ...connectFlags(drill.connect)]);
      const [firstHost, diagnosed] = await Promise.all([
        seconds(() => once(diagnosis.child.stderr, 'data')),
        seconds(() => diagnosis),
      ]);
      expect((await diagnosis).stdout).toContain('stale-member');
      const run = await timedRecovery(requorum, home, drill, ['--replace', 'n3=n4']);
      await expectHealthy(drill.etcd, [drill.member(1), drill.member(2), ...drill.spares]);
      return {
        'diagnose: first host shown, s': firstHost,
        'diagnose: whole command, s': diagnosed,
        'replace: three voters, s': run.until('step-ended', /promote/),
        'replace: proved, s': run.until('pass-ended'),
        'replace: whole command, s': run.whole,
      };
    }),
  ));

const [fresh, inUse] = [SCENARIOS['quorum-lost'], quorumLostWithLog(160)];

// A database of some MiB has a raft snapshot, as every real cluster does, so joiners take the slower path.
for (const [title, scenario, databaseMiB, roundTripMs] of [
  ['with 5 MiB', fresh, 5, 0],
  ['with 5 MiB, at 100 ms of round trip', fresh, 5, 100],
  ['with 5 MiB and 160 MiB of log', inUse, 5, 0],
  ['with 5 MiB and 160 MiB of log, at 100 ms of round trip', inUse, 5, 100],
  ['with 500 MiB', fresh, 500, 0],
] as const) {
  test(`two of three ${title}`, ({ requorum, home }) =>
    measure(`Two of three are lost, ${title}`, () =>
      onDrill(scenario, { databaseMiB }, async (drill) => {
        const endRelays = roundTripMs ? await slowDownSsh(drill, roundTripMs) : undefined;
        const run = await timedRecovery(requorum, home, drill, [...REPLACE_TWO, '--accept-new-host-keys']);
        endRelays?.();
        await expectHealthy(drill.etcd, [drill.member(1), ...drill.spares]);
        return {
          'first write, s': run.until('service-restored'),
          'first write, with the diagnosis, s': run.beforeApproval + run.until('service-restored'),
          'three voters, s': run.until('step-ended', /promote/),
          'proved, s': run.until('pass-ended'),
          'whole command, s': run.whole,
          'peak memory, MiB': run.peakMiB,
        };
      }),
    ));
}

test('two of three by hand', () =>
  measure('Two of three are lost, with 5 MiB, by the by-hand script', () =>
    onDrill(fresh, { databaseMiB: 5 }, async ({ lab, etcd, member, spares }) => {
      const newMembers = spares.map(({ name, address }) => `${name}=${address}`);
      const args = [lab.privateKey, lab.knownHosts, member(1).address, ...newMembers];
      const script = spawn(join(__dirname, 'by-hand.sh'), args, { stdio: ['ignore', 'pipe', 'inherit'] });
      const [firstWrite, whole] = await Promise.all([
        seconds(() => once(script.stdout, 'data')),
        seconds(async () => expect((await once(script, 'exit'))[0]).toBe(0)),
      ]);
      await expectHealthy(etcd, [member(1), ...spares]);
      return { 'first write, s': firstWrite, 'three voters, s': whole };
    }),
  ));
