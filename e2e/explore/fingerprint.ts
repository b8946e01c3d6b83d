import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cgroupsOf } from '../../electron/drill/cgroups';
import type { LabHost } from '../../electron/drill/host';

/** Logging in changes these, and so do the kubelet and its pods. */
const RESTLESS = /^\/(var\/(log|cache|lib\/(systemd|sudo|wtmpdb|lastlog|cni))|run|(var\/)?tmp\/systemd-private.*)$/;
/** etcd writes in these by itself, also in a crash loop. */
const LIVE_DATA = /^\/(var\/lib\/etcd|srv\/etcd|mnt\/disk\/etcd)\/member|^\/mnt\/disk\/wal/;

/** A file may vanish while it is being looked at. */
function attempt<T>(look: () => T) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function* filesIn(root: string, folder = '/'): Generator<string> {
  for (const name of attempt(() => readdirSync(root + folder)) ?? []) {
    const path = join(folder, name);
    const stat = RESTLESS.test(path) ? undefined : attempt(() => lstatSync(root + path));
    if (!stat) continue;
    if (stat.isDirectory()) yield* filesIn(root, path);
    else if (!LIVE_DATA.test(path)) yield `${path} ${stat.mode} ${stat.uid} ${stat.size} ${stat.mtimeMs}`;
    else if (path.endsWith('.wal')) yield `log ${path} ${stat.ino}`;
  }
}

function* etcdsIn(cgroup: string): Generator<string> {
  for (const pid of attempt(() => readFileSync(join(cgroup, 'cgroup.procs'), 'utf8'))?.split('\n') ?? []) {
    if (pid && attempt(() => readFileSync(`/proc/${pid}/comm`, 'utf8')) === 'etcd\n') yield `etcd process ${pid}`;
  }
  for (const entry of attempt(() => readdirSync(cgroup, { withFileTypes: true })) ?? []) {
    if (entry.isDirectory()) yield* etcdsIn(join(cgroup, entry.name));
  }
}

/** The files that a host has written since it was made and, if asked, its etcd process. */
export function fingerprint(host: LabHost, withProcess: boolean) {
  const cgroup = cgroupsOf(host.lab.name, host.name).find((path) => existsSync(path));
  return new Set([...filesIn(join(host.folder, 'upper')), ...(withProcess && cgroup ? etcdsIn(cgroup) : [])]);
}

export function changesBetween(before: Set<string>, after: Set<string>) {
  const lost = [...before].filter((line) => !after.has(line));
  // An etcd that starts with no log begins one.
  const gained = [...after].filter((line) => !before.has(line) && !line.startsWith('log '));
  return [...lost.map((line) => `-${line}`), ...gained.map((line) => `+${line}`)];
}
