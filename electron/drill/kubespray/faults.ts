import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run, sh, type Script } from '../../host';
import type { LabHost } from '../host';
import { abandonLearner, DATABASE, powerOff } from '../incidents';
import { installPackages, machine, quiet, together, until } from '../machine';
import type { Fault } from '../scenario';

// The first member leads when a fault begins.

function untilCrashed(host: LabHost): Promise<void> {
  const state = sh`systemctl show --value --property SubState etcd`;
  return until(`etcd on ${host.name} to fail`, async () => (await host.run(state)) === 'auto-restart\n');
}

function setInEnvironment(variable: string, value: string): Script {
  return sh`sed -i ${`/^${variable}=/d`} /etc/etcd.env; echo ${`${variable}=${value}`} >>/etc/etcd.env`;
}

function whileStopped(host: LabHost, script: Script): Promise<string> {
  return host.run(sh`systemctl stop etcd; ${script}; systemctl start --no-block etcd`);
}

const WIPE = sh`rm -rf /var/lib/etcd/member`;
const START_AFRESH = sh`${WIPE}; ${setInEnvironment('ETCD_INITIAL_CLUSTER_STATE', 'new')}`;
export const ZERO_HEADER = sh`dd if=/dev/zero of=${DATABASE} bs=4096 count=2 conv=notrunc status=none`;

export function stop(place: number): Fault {
  return ({ etcd, member }) => etcd.stop(member(place));
}

export function zeroDatabase(place: number): Fault {
  return ({ member }) => whileStopped(member(place), ZERO_HEADER);
}

export const wipeThird: Fault = async ({ member }) => {
  await whileStopped(member(3), sh`. /etc/etcd.env; rm -rf "$ETCD_DATA_DIR"/* \${ETCD_WAL_DIR:+"$ETCD_WAL_DIR"}`);
  await untilCrashed(member(3));
};

export const loseFirst: Fault = async ({ etcd, member }) => {
  await etcd.lead(member(2));
  await member(1).powerOff();
};

export const stopAll: Fault = async ({ etcd }) => {
  const [leader, ...followers] = etcd.members;
  await together(followers.map((host) => etcd.stop(host)));
  await etcd.stop(leader);
};

export const leaveLaggingSurvivor: Fault = async (drill) => {
  const { lab, etcd, member } = drill;
  // The leader is among the lost, so nobody is left to bring the first member up to date.
  await etcd.lead(member(3));
  await lab.partition([member(1)], etcd.members.slice(1));
  await etcd.write(50, [member(3), member(2)]);
  await powerOff(3, 4, 5)(drill);
  await lab.heal();
};

export const leaveForceFlag: Fault = ({ member }) =>
  member(1).run(sh`echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env`);

export const SMALL_QUOTA = { ETCD_QUOTA_BACKEND_BYTES: String(4 * 2 ** 20) };

export const leaveThirdALearner: Fault = async (drill) => {
  const { etcd, member } = drill;
  const host = member(3);
  const ID = (await etcd.gateway.status(host)).header.member_id;
  await etcd.stop(host);
  await until('etcd to remove a member', () => etcd.gateway.call(member(1), 'cluster/member/remove', { ID }));
  await abandonLearner(host.name)(drill);
  await host.run(sh`${WIPE}; systemctl start etcd`, { timeoutMs: 100_000 });
};

/** As when the first host is set up again with the configuration that it once founded the cluster with. */
export const restartFirstAlone: Fault = async ({ etcd, member }) => {
  const host = member(1);
  await etcd.lead(member(2));
  const alone = setInEnvironment('ETCD_INITIAL_CLUSTER', `etcd1=https://${host.address}:2380`);
  await whileStopped(host, sh`${START_AFRESH}; ${alone}`);
  await etcd.gateway.caughtUp([host]);
};

export const formEmptyMajority: Fault = async (drill) => {
  const { etcd, member } = drill;
  const wiped = [member(2), member(3)];
  await stopAll(drill);
  await together(wiped.map((host) => host.run(START_AFRESH)));
  await together(wiped.map((host) => etcd.start(host)));
  await etcd.gateway.caughtUp(wiped);
};

export const forceFirstWhileCutOff: Fault = async ({ lab, etcd, member }) => {
  const host = member(1);
  await etcd.lead(member(2));
  await etcd.stop(host);
  // Were it to reach the others, it would tell them that they were removed, and they would exit.
  await lab.partition([host], [member(2), member(3)]);
  await etcd.write(50, [member(2), member(3)]);
  await host.run(setInEnvironment('ETCD_FORCE_NEW_CLUSTER', 'true'));
  await etcd.start(host);
  await etcd.gateway.caughtUp([host]);
  await host.run(sh`sed -i /FORCE_NEW/d /etc/etcd.env`);
  await etcd.gateway.put(host, [['/other-side', 'only on the first host']]);
};

/** As after its virtual machine was rolled back: its files agree with each other, but lack what it had promised. */
export const rollBackThird: Fault = async ({ etcd, member }) => {
  const host = member(3);
  await whileStopped(host, sh`cp -a /var/lib/etcd/member /var/tmp/member`);
  await etcd.write(20);
  await whileStopped(host, sh`${WIPE}; mv /var/tmp/member /var/lib/etcd/`);
  await untilCrashed(host);
};

export const FILLER = '/var/lib/etcd/old-dump.tar';

export const fillThirdDisk: Fault = async ({ etcd, member }) => {
  const host = member(3);
  await etcd.stop(host);
  await etcd.write(20, [member(1), member(2)]);
  await host.run(sh`
    mv /var/lib/etcd/member /var/tmp/member
    mount -t tmpfs -o size=256m,mode=700 tmpfs /var/lib/etcd
    cp -a --sparse=always /var/tmp/member /var/lib/etcd/; rm -r /var/tmp/member
    fallocate -l "$(($(stat -f -c '%a * %S' /var/lib/etcd)))" ${FILLER}`);
  await etcd.gateway.put(member(1), [['/large', 'x'.repeat(500_000)]]);
  await etcd.start(host);
  await untilCrashed(host);
};

/** Holds up each of etcd's syncs for a while. etcd's metrics remember it. */
export const slowThirdDisk: Fault = async ({ etcd, member }) => {
  await installPackages(['strace'], quiet);
  const host = member(3);
  const slowSyncs = async (): Promise<number> =>
    Number(await host.run(sh`journalctl -u etcd | grep -c 'slow fdatasync' || true`));
  const stop = join(host.folder, 'slow-disk-ends');
  const tracing = run(
    machine,
    sh`
      for pid in $(ip netns pids ${host.namespace}); do [ "$(cat "/proc/$pid/comm")" != etcd ] || etcd=$pid; done
      timeout 100 strace -f -qq -o /dev/null -e trace=fdatasync -e inject=fdatasync:delay_enter=1100000 -p "$etcd" &
      until [ -e ${stop} ]; do kill -0 $!; sleep 0.1; done
      kill $!; wait`,
    { timeoutMs: 120_000 },
  );
  const writing = until('slow writes', async () => {
    await etcd.write(1, [member(1)]);
    return (await slowSyncs()) >= 6;
  }).finally(() => writeFile(stop, ''));
  await together([tracing, writing]);
  await etcd.gateway.caughtUp(etcd.members);
};

export const freezeThird: Fault = ({ member }) => member(3).run(sh`systemctl kill -s STOP etcd`);

export const mistypeThirdsUrl: Fault = async ({ etcd, member }) => {
  const ID = (await etcd.gateway.status(member(3))).header.member_id;
  await etcd.gateway.call(member(1), 'cluster/member/update', { ID, peerURLs: [`https://${member(3).address}:2830`] });
};

/** Without its other flags, the restore makes a member named "default" at http://localhost:2380. */
export const restoreFirstByHand: Fault = async (drill) => {
  const { etcd, member } = drill;
  await etcd.etcdctl(member(1), ['snapshot', 'save', '/root/snapshot.db']);
  await stopAll(drill);
  await member(1).run(
    sh`mv /var/lib/etcd /root/old; etcdutl snapshot restore /root/snapshot.db --data-dir /var/lib/etcd`,
  );
  await etcd.start(member(1));
  await etcd.gateway.caughtUp([member(1)]);
};
