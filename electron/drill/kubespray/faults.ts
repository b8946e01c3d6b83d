import { sh } from '../../ssh/script';
import { together, until } from '../machine';
import type { Fault } from './drill';

// Members are given by their place in the inventory, from 1. The first one leads when a fault begins.

export const powerOff =
  (...places: number[]): Fault =>
  ({ member }) =>
    together(places.map((place) => member(place).powerOff()));

export const stopThird: Fault = ({ etcd, member }) => etcd.stop(member(3));

export const wipeThird: Fault = async ({ etcd, member }) => {
  const host = member(3);
  await etcd.stop(host);
  await host.run(sh`. /etc/etcd.env; rm -rf "$ETCD_DATA_DIR"/* \${ETCD_WAL_DIR:+"$ETCD_WAL_DIR"}`);
  await etcd.start(host);
  const state = sh`systemctl show --value --property SubState etcd`;
  await until('the wiped member to fail', async () => (await host.run(state)) === 'auto-restart\n');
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

export const blockSshOnThird: Fault = ({ member }) => member(3).block({ ports: [22] });

export const leaveForceFlag: Fault = ({ member }) =>
  member(1).run(sh`echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env`);
