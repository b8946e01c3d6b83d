import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SCENARIOS } from '../../electron/drill/scenarios';
import { sh } from '../../electron/host';
import { expectHealthy, test } from '../support/fixtures';
import { measure, onDrill } from './measure';
import { timedRecovery } from './timed';

for (const databaseMiB of [5, 50]) {
  test(`a local snapshot of ${databaseMiB} MiB`, ({ requorum, home }) =>
    measure(`Every disk is lost, and a local snapshot of ${databaseMiB} MiB is restored`, () =>
      onDrill(SCENARIOS.healthy, { databaseMiB }, async (drill) => {
        const { etcd, member } = drill;
        const file = join(home, 'snapshot.db');
        await etcd.etcdctl(member(1), ['snapshot', 'save', '/root/snapshot.db']);
        mkdirSync(home, { recursive: true });
        copyFileSync(join(member(1).root, 'root/snapshot.db'), file);
        const wipe = sh`systemctl kill -s KILL etcd; systemctl stop etcd; rm -r /var/lib/etcd/member`;
        await Promise.all(etcd.members.map((host) => host.run(wipe)));

        const run = await timedRecovery(requorum, home, drill, ['--snapshot', `local:${file}`, '--accept-data-loss']);
        await expectHealthy(etcd, etcd.members);
        return {
          'diagnosed, verified and planned, s': run.beforeApproval,
          'copied, s': run.until('step-ended', /fetch-snapshot/),
          'restored to staging, s': run.until('step-ended', /stage-restore/),
          'first write, s': run.until('service-restored'),
          'three voters, s': run.until('step-ended', /promote/),
          'peak memory, MiB': run.peakMiB,
        };
      }),
    ));
}
