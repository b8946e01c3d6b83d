import { quote } from 'shlex';
import type { Observation } from '../../model/assessment';
import type { FileSystemFacts } from '../../model/etcd';
import { memberEtcds, type EtcdOnHost } from '../../queries/etcd';
import { fullFileSystems, isFull, lacksRoomForCopy } from '../../queries/space';
import { countOf, formatBytes } from '../../words';
import { evidence, followsFrom, type Found, type Rule } from '../rule';

function describe(observation: Observation, etcd: EtcdOnHost, disk: FileSystemFacts, blocks: boolean): Found {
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
    cluster: etcd.cluster,
    hosts: [host],
    summary: isFull(disk)
      ? `The disk that holds etcd's data on ${host} is full.`
      : `${host} has no room for the ${copy} copy of the database that defragmenting or a backup makes.`,
    evidence: seen.map((text) => evidence(observation, host, text)),
    repair: `Make room in ${mount} on ${host}, then look again. Never delete or move a file of etcd's log.`,
    commands: [
      `df -h ${quote(mount)}; df -i ${quote(mount)}`,
      `du -xh -d 3 ${quote(mount)} | sort -rh | head -n 20`,
      'journalctl --disk-usage',
    ],
  };
}

export const diskFull: Rule = {
  id: 'disk-full',
  find: (observation) =>
    observation.clusters.flatMap((cluster) =>
      memberEtcds(observation, cluster).flatMap((etcd) => {
        const full = fullFileSystems(etcd);
        const [data] = etcd.disk.fileSystems ?? [];
        if (full.length > 0) return full.map((disk) => describe(observation, etcd, disk, true));
        return data && lacksRoomForCopy(data, etcd.status) ? describe(observation, etcd, data, false) : [];
      }),
    ),
  explains: followsFrom,
};
