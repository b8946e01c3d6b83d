import { connectFlags } from '../electron/drill/scenario';
import { expect, expectHealthy, expectOutcome, test } from './support/fixtures';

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

  await expectOutcome(requorum(['recover', ...flags, '--remove', 'elm', '--yes']));
  await expectHealthy(etcd, [member(1), member(2)]);
});

test('one control-plane address leads to every node @long', async ({ startDrill, requorum }) => {
  const { lab, controlPlanes, connect } = await startDrill('kubeadm-healthy');
  const { inventory, ...login } = connect;
  const diagnosis = await requorum([
    'diagnose',
    ...connectFlags(login),
    '--host',
    `${lab.login.user}@${controlPlanes[1].address}`,
    '--json',
  ]);
  expect(diagnosis.json().hosts, diagnosis.stderr).toMatchObject(
    ['n1', 'n2', 'n3', 'w1'].map((name) => ({ name, state: 'healthy' })),
  );
});
