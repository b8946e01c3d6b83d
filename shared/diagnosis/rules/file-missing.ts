import { quote } from 'shlex';
import { fileNameOf } from '../../paths';
import { memberEtcds, nameOfCluster } from '../../queries/etcd';
import { agree, listOf } from '../../words';
import { perCluster, type Rule } from '../rule';

export const fileMissing: Rule<'file-missing'> = {
  id: 'file-missing',
  blocksJoin: true,
  find: perCluster((observation, cluster) =>
    memberEtcds(observation, cluster).flatMap(({ host, missingFiles: files = [] }) => {
      if (files.length === 0) return [];
      return {
        severity: 'problem',
        hosts: [host],
        summary: `On ${host}, ${nameOfCluster(cluster)} needs ${listOf(files)}, which ${agree(files, 'is', 'are')} missing or empty.`,
        evidence: files.map((path) => ({ host, text: `Its configuration names ${path}.` })),
        repair: `Put ${agree(files, 'it', 'them')} back, then look again. Under Kubespray every member has a copy.`,
        commands: files.map((path) => `find / -xdev -name ${quote(`${fileNameOf(path)}*`)} -size +0`),
      };
    }),
  ),
  takesHostsDown: true,
};
