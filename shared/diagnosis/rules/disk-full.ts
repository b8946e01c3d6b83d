import { quote } from 'shlex';
import type { FileSystemFacts } from '../../model';
import { memberEtcds, type EtcdOnHost } from '../../queries/etcd';
import { dueToRejoin } from '../../queries/non-members';
import { fullFileSystems, isFull, lacksRoomForCopy } from '../../queries/space';
import { countOf, formatBytes } from '../../words';
import { perCluster, type Detection, type Rule } from '../rule';

function describe(etcd: EtcdOnHost, disk: FileSystemFacts, blocks: boolean): Detection {
  const { host } = etcd;
  const { mount, freeBytes, freeInodes, largest } = disk;
  const inodes = freeInodes === null ? '' : ` and ${countOf(freeInodes, 'inode')}`;
  const copy = formatBytes(etcd.status?.dbBytesInUse ?? 0);
  const seen = [
    `${mount} has ${formatBytes(freeBytes)}${inodes} free.`,
    ...largest.map(({ path, bytes }) => `${path} takes ${formatBytes(bytes)}.`),
    ...etcd.log.filter((line) => line.includes('no space left on device')).slice(-1),
  ];
  return {
    severity: blocks ? 'problem' : 'warning',
    hosts: [host],
    summary: isFull(disk)
      ? `The disk that holds etcd's data on ${host} is full.`
      : `${host} has no room for the ${copy} copy of the database that defragmenting or a backup makes.`,
    evidence: seen.map((text) => ({ host, text })),
    repair: `Make room in ${mount} on ${host}, then look again. Never delete or move a file of etcd's log.`,
    commands: [
      `df -h ${quote(mount)}; df -i ${quote(mount)}`,
      `du -xh -d 3 ${quote(mount)} | sort -rh | head -n 20`,
      'journalctl --disk-usage',
    ],
  };
}

export const diskFull: Rule<'disk-full'> = {
  id: 'disk-full',
  blocksJoin: true,
  find: perCluster((observation, cluster) =>
    [...memberEtcds(observation, cluster), ...dueToRejoin(observation, cluster)].flatMap((etcd) => {
      const full = fullFileSystems(etcd);
      const [data] = etcd.disk.fileSystems ?? [];
      if (full.length > 0) return full.map((disk) => describe(etcd, disk, true));
      return data && lacksRoomForCopy(data, etcd.status) ? describe(etcd, data, false) : [];
    }),
  ),
  takesHostsDown: true,
};
