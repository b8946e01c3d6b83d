import { quote } from 'shlex';
import type { MemberView } from '../../model';
import { fileNameOf } from '../../paths';
import { dataWithoutService, factsOf, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type RuleAbout } from '../rule';

export const serviceMissing: RuleAbout<'service-missing', MemberView> = {
  id: 'service-missing',
  find: perMember((observation, cluster, member) => {
    const folder = dataWithoutService(observation, cluster, member);
    if (!folder) return [];
    const settings = factsOf(observation, member.host)?.system?.lostSettings;
    const lack = settings
      ? `${settings}, which has its settings, is missing or empty`
      : 'no unit or manifest to start it';
    const names = settings
      ? `-name ${quote(`${fileNameOf(settings)}*`)}`
      : "-name 'etcd*.yaml*' -o -name 'etcd*.service*'";
    return {
      subjects: [member],
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} still has its data, but ${lack}.`,
      evidence: [{ host: member.host, text: `${folder} holds data.` }],
      repair: `Put ${settings ?? 'the unit or the manifest'} back, with no force-new-cluster in it, then look again.`,
      commands: [`find /etc /root /home /tmp -xdev ${names}`],
    };
  }),
  takesHostsDown: true,
};
