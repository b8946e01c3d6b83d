import type { MemberView } from '../../model';
import { dataWithoutService, labelOf, nameOfCluster } from '../../queries/etcd';
import { perMember, type RuleAbout } from '../rule';

export const serviceMissing: RuleAbout<'service-missing', MemberView> = {
  id: 'service-missing',
  find: perMember((observation, cluster, member) => {
    const folder = dataWithoutService(observation, cluster, member);
    if (!folder) return [];
    return {
      subjects: [member],
      severity: 'problem',
      hosts: [labelOf(member)],
      summary: `On ${labelOf(member)}, ${nameOfCluster(cluster)} still has its data, but no unit or manifest to start it.`,
      evidence: [{ host: member.host, text: `${folder} holds data.` }],
      repair: 'Put the unit or the manifest back, with no force-new-cluster in it, then look again.',
      commands: ["find /etc /root /home /tmp -xdev -name 'etcd*.yaml*' -o -name 'etcd*.service*'"],
    };
  }),
  takesHostsDown: true,
};
