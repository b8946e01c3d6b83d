interface Bug {
  what: string;
  /** The first patch release without it, by minor version. */
  fixedIn: Record<string, number>;
  /** It strikes when a member that takes writes is killed. */
  onKill?: boolean;
}

/** From etcd's changelogs, the worst first. */
const BUGS: readonly Bug[] = [
  { what: 'a member that is killed under load can silently miss writes', fixedIn: { '3.5': 3 }, onKill: true },
  { what: 'a restart or a defragmentation can corrupt a member', fixedIn: { '3.4': 8 } },
  {
    what: 'a cluster of one member can lose an acknowledged write in a crash',
    fixedIn: { '3.4': 21, '3.5': 5 },
    onKill: true,
  },
  { what: 'a crash during defragmentation can leave a member with other revisions', fixedIn: { '3.5': 6 } },
  {
    what: "defragmenting a member while it receives the leader's snapshot can corrupt it",
    fixedIn: { '3.4': 38, '3.5': 23, '3.6': 5 },
  },
];

/** The known data bugs of a release, and its minor version. */
export function bugsIn(version: string | null): { minor: string; bugs: Bug[] } {
  const [, minor = '', patch] = /^(\d+\.\d+)\.(\d+)/.exec(version ?? '') ?? [];
  return { minor, bugs: BUGS.filter(({ fixedIn }) => Number(patch) < (fixedIn[minor] ?? 0)) };
}

export function survivesKill(version: string | null): boolean {
  const { minor, bugs } = bugsIn(version);
  return minor !== '' && !bugs.some(({ onKill }) => onKill);
}
