import { MANIFESTS, type Alarm } from '../../shared/model';
import { sh, type Script } from '../host';
import { endPods } from '../kubernetes/static-pods';
import type { LabHost } from './host';
import { until } from './machine';
import type { Drill } from './scenario';

// Faults that work on etcd under systemd and in a static pod alike.

type Fault = (drill: Drill) => Promise<unknown>;

const DATABASE = '/var/lib/etcd/member/snap/db';

function firstOf({ etcd }: Drill): LabHost {
  return etcd.members[0] as LabHost;
}

/** Runs a script while etcd is down, and lets etcd start again. */
export function whileStopped(host: LabHost, script: Script): Promise<string> {
  return host.run(
    sh`
      unit=etcd; [ ! -e ${MANIFESTS}/etcd.yaml ] || unit=kubelet
      systemctl stop $unit
      ${endPods(['etcd'], 1)}
      ${script}
      systemctl start --no-block $unit`,
    { timeoutMs: 100_000 },
  );
}

export const abandonLearner =
  (name: string): Fault =>
  (drill) => {
    const learner = { peerURLs: [`https://${drill.lab.host(name).address}:2380`], isLearner: true };
    return until('etcd to add a learner', () => drill.etcd.gateway.call(firstOf(drill), 'cluster/member/add', learner));
  };

/** Rewrites one key until etcd refuses, so that the history fills the quota and the live data does not. */
export const fillQuota: Fault = async (drill) => {
  const { gateway, members } = drill.etcd;
  const isRefused = (): Promise<boolean> =>
    gateway.put(firstOf(drill), [['/churn', 'x'.repeat(400_000)]]).then(
      () => false,
      (error: Error) => error.message.includes('database space exceeded'),
    );
  await until('the quota to be reached', isRefused);
  await gateway.caughtUp(members);
};

/** With no member's ID, as etcd itself raises CORRUPT. */
export const raiseAlarm =
  (alarm: Alarm): Fault =>
  async (drill) => {
    await drill.etcd.gateway.call(firstOf(drill), 'maintenance/alarm', { action: 'ACTIVATE', alarm });
    await drill.etcd.gateway.caughtUp(drill.etcd.members);
  };

export const zeroDatabase =
  (name: string): Fault =>
  ({ lab }) =>
    whileStopped(lab.host(name), sh`dd if=/dev/zero of=${DATABASE} bs=4096 count=2 conv=notrunc status=none`);

/** Changes one stored value under the running member, as a failing disk would. etcd does not notice. */
export const alterValue =
  (name: string, key = 42): Fault =>
  ({ lab }) => {
    const script = sh`
      for offset in $(grep -aboF ${`value ${key}`} ${DATABASE} | cut -d: -f1); do
        printf VALUE | dd of=${DATABASE} bs=1 seek="$offset" conv=notrunc status=none; echo altered
      done`;
    return until('the value to reach the database', async () => (await lab.host(name).run(script)) !== '');
  };

export const blockPeerPort =
  (name: string): Fault =>
  ({ lab }) =>
    lab.host(name).block({ ports: [2380] });

/** A backup from before an edit. Its name sorts last, so the kubelet prefers it. */
export const copyManifest =
  (name: string): Fault =>
  async ({ lab, etcd }) => {
    const host = lab.host(name);
    await host.run(sh`
      cd ${MANIFESTS}; sed 's/^    - etcd$/&\\n    - --log-level=warn/' etcd.yaml >.copy; mv .copy etcd.yaml.bak`);
    await until('the kubelet to run the copy', () => host.run(sh`pgrep -ax etcd | grep -qe --log-level=warn`));
    await etcd.gateway.caughtUp([host]);
  };
