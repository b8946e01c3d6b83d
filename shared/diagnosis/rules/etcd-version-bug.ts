import { hostsOf, sightings } from '../lookup';
import { evidence, type Rule } from '../rule';

/** From etcd's changelogs, the worst first. `fixedIn` is the first patch release without it, by minor version. */
const BUGS: readonly { what: string; fixedIn: Record<string, number> }[] = [
  { what: 'a member that is killed under load can silently miss writes', fixedIn: { '3.5': 3 } },
  { what: 'a restart or a defragmentation can corrupt a member', fixedIn: { '3.4': 8 } },
  { what: 'a cluster of one member can lose an acknowledged write in a crash', fixedIn: { '3.4': 21, '3.5': 5 } },
  { what: 'a crash during defragmentation can leave a member with other revisions', fixedIn: { '3.5': 6 } },
  {
    what: "defragmenting a member while it receives the leader's snapshot can corrupt it",
    fixedIn: { '3.4': 38, '3.5': 23, '3.6': 5 },
  },
];

export const etcdVersionBug: Rule = {
  id: 'etcd-version-bug',
  find(observation) {
    const installed = sightings(observation);
    return [...new Set(installed.map(({ version }) => version))].flatMap((version) => {
      const [, minor = '', patch] = /^(\d+\.\d+)\.(\d+)/.exec(version ?? '') ?? [];
      const bugs = BUGS.filter(({ fixedIn }) => Number(patch) < (fixedIn[minor] ?? 0));
      const [worst] = bugs;
      if (!worst) return [];
      return {
        severity: 'warning',
        hosts: hostsOf(installed.filter((etcd) => etcd.version === version)),
        summary: `etcd ${version} has a known data bug: ${worst.what}.`,
        evidence: bugs.map(({ what, fixedIn }) =>
          evidence(observation, null, `Fixed in ${minor}.${fixedIn[minor]}: ${what}.`),
        ),
        repair: `Upgrade to ${minor}.${Math.max(...bugs.map(({ fixedIn }) => fixedIn[minor] ?? 0))} or later.`,
      };
    });
  },
};
