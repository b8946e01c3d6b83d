import type { Alarm } from '../../shared/model';
import { sh } from '../host';
import { together, until } from './machine';
import type { Fault } from './scenario';

// Faults that work on etcd under systemd and in a static pod alike. A place is that in the inventory, from 1.

export const DATABASE = '/var/lib/etcd/member/snap/db';

export function powerOff(...places: number[]): Fault {
  return ({ member }) => together(places.map((place) => member(place).powerOff()));
}

export function blockPort(place: number, port: number): Fault {
  return ({ member }) => member(place).block({ ports: [port] });
}

export function abandonLearner(name: string): Fault {
  return ({ lab, etcd, member }) => {
    const learner = { peerURLs: [`https://${lab.host(name).address}:2380`], isLearner: true };
    return until('etcd to add a learner', () => etcd.gateway.call(member(1), 'cluster/member/add', learner));
  };
}

/** Rewrites one key until etcd refuses, so that the history fills the quota and the live data does not. */
export const fillQuota: Fault = async ({ etcd: { gateway, members } }) => {
  const isRefused = (): Promise<boolean> =>
    gateway.put(members[0], [['/churn', 'x'.repeat(400_000)]]).then(
      () => false,
      (error: Error) => error.message.includes('database space exceeded'),
    );
  await until('the quota to be reached', isRefused);
  await gateway.caughtUp(members);
};

/** With no member's ID, as etcd itself raises CORRUPT. */
export function raiseAlarm(alarm: Alarm): Fault {
  return async ({ etcd: { gateway, members } }) => {
    await gateway.call(members[0], 'maintenance/alarm', { action: 'ACTIVATE', alarm });
    await gateway.caughtUp(members);
  };
}

/** Changes one stored value under the running member, as a failing disk would. etcd does not notice. */
export function alterValue(place: number, key = 42): Fault {
  const script = sh`
    for offset in $(grep -aboF ${`value ${key}`} ${DATABASE} | cut -d: -f1); do
      printf VALUE | dd of=${DATABASE} bs=1 seek="$offset" conv=notrunc status=none; echo altered
    done`;
  return ({ member }) => until('the value to reach the database', async () => (await member(place).run(script)) !== '');
}
