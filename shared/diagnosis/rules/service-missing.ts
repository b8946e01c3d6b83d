import { quote } from 'shlex';
import { fileNameOf } from '../../paths';
import { dataWithoutService, factsOf, hostsWithoutService, nameOfCluster } from '../../queries/etcd';
import { perCluster, type RuleAbout } from '../rule';

export const serviceMissing: RuleAbout<'service-missing', string> = {
  id: 'service-missing',
  find: perCluster((observation, cluster) =>
    hostsWithoutService(observation, cluster).flatMap((host) => {
      const folder = dataWithoutService(observation, cluster, host);
      if (!folder) return [];
      const settings = factsOf(observation, host)?.system?.lostSettings;
      const lack = settings
        ? `${settings}, which has its settings, is missing or empty`
        : 'no unit or manifest to start it';
      const names = settings
        ? `-name ${quote(`${fileNameOf(settings)}*`)}`
        : "-name 'etcd*.yaml*' -o -name 'etcd*.service*'";
      return {
        subjects: [host],
        severity: 'problem',
        hosts: [host],
        summary: `On ${host}, ${nameOfCluster(cluster)} still has its data, but ${lack}.`,
        evidence: [{ host, text: `${folder} holds data.` }],
        repair: `Put ${settings ?? 'the unit or the manifest'} back, with no force-new-cluster in it, then look again.`,
        commands: [`find /etc /root /home /tmp -xdev ${names}`],
      };
    }),
  ),
  takesHostsDown: true,
};
