import { etcdsIn, hostsOf } from '../../queries/etcd';
import { bugsIn } from '../../queries/etcd-bugs';
import type { Rule } from '../rule';

export const etcdVersionBug: Rule<'etcd-version-bug'> = {
  id: 'etcd-version-bug',
  find(observation) {
    const installed = etcdsIn(observation);
    return [...new Set(installed.map(({ version }) => version))].flatMap((version) => {
      const { minor, bugs } = bugsIn(version);
      const [worst] = bugs;
      if (!worst) return [];
      return {
        severity: 'warning',
        hosts: hostsOf(installed.filter((etcd) => etcd.version === version)),
        summary: `etcd ${version} has a known data bug: ${worst.what}.`,
        evidence: bugs.map(({ what, fixedIn }) => ({
          host: null,
          text: `Fixed in ${minor}.${fixedIn[minor]}: ${what}.`,
        })),
        repair: `Upgrade to ${minor}.${Math.max(...bugs.map(({ fixedIn }) => fixedIn[minor] ?? 0))} or later.`,
      };
    });
  },
};
