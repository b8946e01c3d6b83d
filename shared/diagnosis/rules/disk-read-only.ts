import { quote } from 'shlex';
import { etcdsIn } from '../../queries/etcd';
import { perCluster, type Rule } from '../rule';

export const diskReadOnly: Rule<'disk-read-only'> = {
  id: 'disk-read-only',
  blocksJoin: true,
  find: perCluster((observation, cluster) =>
    etcdsIn(observation, cluster.key).flatMap(({ host, disk }) =>
      (disk.fileSystems ?? [])
        .filter(({ isReadOnly }) => isReadOnly)
        .map(({ mount }) => ({
          severity: 'problem' as const,
          hosts: [host],
          summary: `The disk that holds etcd's data on ${host} is read-only.`,
          evidence: [{ host, text: `${mount} is mounted read-only.` }],
          repair: `Make ${mount} on ${host} writable, then look again. Check the disk first: the kernel does this after an I/O error.`,
          commands: [`dmesg | tail -n 30; findmnt ${quote(mount)}`, `mount -o remount,rw ${quote(mount)}`],
        })),
    ),
  ),
  takesHostsDown: true,
};
