import { sh } from '../../electron/host';
import { expect, expectHealthy, test } from '../support/fixtures';
import { expectControlPlane } from '../support/kubernetes';
import { momentsOf, recoverUnderFire } from './interrupt';
import { pick, SEED } from './seed';

test.setTimeout(60 * 60_000);

const flagsOf = ({ gone, add = [], retire = [], confirmOff, snapshot }) => [
  ...add.flatMap((host) => ['--add', host]),
  ...retire.flatMap((host) => ['--retire', host]),
  ...gone.flatMap(({ host, replacement }) => ['--replace', `${host}=${replacement}`]),
  ...(confirmOff ? ['--confirm-off'] : []),
  ...(snapshot ? ['--snapshot', `${snapshot.host}:${snapshot.path}`, '--accept-data-loss'] : []),
];

const inPlace = (scenario: string) => async (startDrill) => {
  const drill = await startDrill(scenario);
  const check = async () => {
    await expectHealthy(drill.etcd, drill.etcd.members);
    expect((await drill.requorum(['diagnose'])).code).toBe(0);
  };
  return { drill, choices: { gone: [] }, only: /^(?!.*(snapshot|record))/, check };
};

/** Between them, these plans hold the kinds of step that recover etcd or the control plane, or repair etcd in place. */
const incidents = {
  'a renewal of certificates': inPlace('cert-expiring'),
  'a defragmentation': inPlace('quota-and-down'),
  'a move to a new address': inPlace('address-mismatch'),
  'a restart of a hung member': inPlace('member-hung'),

  async 'a swap of a live member'(startDrill) {
    const drill = await startDrill('healthy', { spares: 1 });
    const { etcd, member, spares } = drill;
    const choices = { gone: [], retire: ['n1'], add: ['n4'] };
    const only = /hand-over|remove-member|retire/;
    return { drill, choices, only, check: () => expectHealthy(etcd, [member(2), member(3), ...spares]) };
  },

  async 'a rebuild under systemd'(startDrill) {
    const drill = await startDrill('healthy', { spares: 1, databaseMiB: 2 });
    const { etcd, member, spares } = drill;
    await member(3).powerOff();
    await etcd.stop(member(2));
    await member(2).run(sh`truncate -s 0 /var/lib/etcd/member/snap/db; rm /var/lib/etcd/member/wal/*.wal`);
    await member(1).run(sh`echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env`);
    const choices = { gone: [{ host: 'n3', replacement: 'n4' }] };
    return { drill, choices, check: () => expectHealthy(etcd, [member(1), member(2), ...spares]) };
  },

  async 'a replacement under systemd'(startDrill) {
    const drill = await startDrill('member-wiped', { spares: 1 });
    const { etcd, member, spares } = drill;
    const choices = { gone: [{ host: 'n3', replacement: 'n4' }] };
    const only = /snapshot|remove-member|retire/;
    return { drill, choices, only, check: () => expectHealthy(etcd, [member(1), member(2), ...spares]) };
  },

  async 'a restore under systemd'(startDrill) {
    const drill = await startDrill('healthy');
    const { etcd, member } = drill;
    await etcd.etcdctl(member(2), ['snapshot', 'save', '/root/snapshot.db']);
    const choices = { gone: [], snapshot: { host: 'n2', path: '/root/snapshot.db' }, acceptDataLoss: true };
    return { drill, choices, only: /fetch-snapshot|stage-restore/, check: () => expectHealthy(etcd, etcd.members) };
  },

  async 'a rebuild under kubeadm'(startDrill) {
    const drill = await startDrill('kubeadm-healthy');
    await drill.lab.host('n1').powerOff();
    await drill.lab.host('n2').run(sh`systemctl stop kubelet; pkill -KILL -x etcd; rm -r /var/lib/etcd/member`);
    const choices = { gone: [{ host: 'n1', replacement: 'n4' }] };
    return { drill, choices, check: () => expectControlPlane(drill, ['n2', 'n3', 'n4']) };
  },
};

async function interrupt(startDrill, home, name, mode, choose: (moments: string[]) => string[]) {
  const { drill, choices, only = /./, check } = await incidents[name](startDrill);
  const plan = await drill.requorum(['plan', ...flagsOf(choices), '--json']);
  expect(plan.code, plan.stdout).toBe(0);
  const moments = momentsOf(plan.json()).filter((moment) => only.test(moment));
  const targets = choose(moments);
  const struck = await recoverUnderFire(home, drill, choices, mode, targets);
  await check();
  const missed = targets.filter((target) => !struck.includes(target));
  console.log(
    `seed ${SEED}, ${name}, ${mode}: ${struck.length} interruptions; did not come up: ${missed.join(', ') || 'none'}`,
  );
  // A step can end unseen, beside the one that is struck.
  expect(missed.length).toBeLessThan(targets.length / 2);
}

test('a rebuild is resumed after a sample of kills', ({ startDrill, home }) =>
  interrupt(startDrill, home, 'a rebuild under systemd', 'kill', (moments) => pick(moments, 5)));

for (const name of Object.keys(incidents)) {
  for (const mode of ['kill', 'cut']) {
    // A short step can end before a blow that was meant for its middle, so the ends get a run of their own.
    for (const when of ['before and during', 'after']) {
      test(`${name} is resumed from a ${mode} ${when} each kind of step @chaos`, ({ startDrill, home }) =>
        interrupt(startDrill, home, name, mode, (all) => all.filter((one) => when.includes(one.split(' ')[0]))));
    }
  }
}
