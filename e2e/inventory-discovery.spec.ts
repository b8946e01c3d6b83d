import { connectFlags } from '../electron/drill/scenario';
import { expect, expectHealthy, test } from './support/fixtures';

test('one address leads to every member, and names the one that is off, which is then removed', async ({
  startDrill,
  requorum,
}) => {
  const { lab, etcd, member, connect } = await startDrill('one-lost', { members: ['oak', 'ash', 'elm'], spares: 0 });
  const { inventory, ...login } = connect;
  const flags = [...connectFlags(login), '--host', `${lab.login.user}@${member(2).address}`, '--json'];

  const diagnosis = await requorum(['diagnose', ...flags]);
  expect(diagnosis.json().hosts, diagnosis.stderr).toMatchObject([
    { name: 'ash', state: 'healthy' },
    { name: 'elm', state: 'unreachable' },
    { name: 'oak', state: 'healthy' },
  ]);

  const recovery = await requorum(['recover', ...flags, '--remove', 'elm', '--yes']);
  expect(recovery.json().outcome, recovery.stderr).toBe('recovered');
  await expectHealthy(etcd, [member(1), member(2)]);
});
