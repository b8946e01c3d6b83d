import { quote } from 'shlex';
import { dataPaths } from '../../model';
import { memberEtcds } from '../../queries/etcd';
import { countOf } from '../../words';
import { perCluster, type Rule } from '../rule';

/** A few slow writes happen on any disk. */
const isFrequent = (slow: number, all: number): boolean => slow >= 5 && slow > all / 100;

export const diskSlow: Rule<'disk-slow'> = {
  id: 'disk-slow',
  find: perCluster((observation, cluster) =>
    memberEtcds(observation, cluster).flatMap((etcd) => {
      const { host, syncs } = etcd;
      if (!syncs || !isFrequent(syncs.over128Ms, syncs.count)) return [];
      const seen = [
        `Of ${countOf(syncs.count, 'write')} to its log since etcd started, ${syncs.over128Ms} took over 128 ms and ${syncs.overOneSecond} over 1 s. 99% should take under 10 ms.`,
        `It has seen ${countOf(syncs.leaderChanges, 'change')} of leader in that time.`,
      ];
      return {
        severity: isFrequent(syncs.overOneSecond, syncs.count) ? 'problem' : 'warning',
        hosts: [host],
        summary: `The disk on ${host} is too slow for etcd.`,
        evidence: seen.map((text) => ({ host, text })),
        repair:
          'Find what else uses that disk, or give etcd a faster one. Removing the member or restoring cures nothing.',
        commands: [`findmnt -T ${quote(dataPaths(etcd).walDir)}`, 'cat /proc/pressure/io', 'iostat -x 1 5'],
      };
    }),
  ),
};
