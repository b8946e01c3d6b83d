import { quote } from 'shlex';
import { etcdsIn } from '../../queries/etcd';
import { perCluster, type Rule } from '../rule';

export const diskUnmounted: Rule<'disk-unmounted'> = {
  id: 'disk-unmounted',
  barsPlan: ({ hosts }, isGone) => !hosts.every(isGone),
  find: perCluster((observation, cluster) =>
    etcdsIn(observation, cluster.key).flatMap(({ host, disk: { unmounted } }) => {
      if (!unmounted) return [];
      return {
        severity: 'problem',
        hosts: [host],
        summary: `On ${host}, ${unmounted} is not mounted, and etcd has data beneath it. The real data may be on that disk.`,
        evidence: [
          { host, text: `/etc/fstab has a disk for ${unmounted}, which would cover these files at the next boot.` },
        ],
        repair: `Stop etcd on ${host} and mount ${unmounted}, or take it out of /etc/fstab. Then look again.`,
        commands: [`findmnt --fstab ${quote(unmounted)}`],
      };
    }),
  ),
  takesHostsDown: true,
};
