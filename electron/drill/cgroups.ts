import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sh, succeeds } from '../host';
import { machine, until } from './machine';

/** Each host needs a cgroup of its own: in a shared one, stopping a unit on one host stops it on all. */
export function cgroupsOf(lab: string, host = ''): string[] {
  const hybrid = ['/sys/fs/cgroup/unified', '/sys/fs/cgroup/systemd'].filter((path) => existsSync(path));
  const hierarchies = hybrid.length > 0 ? hybrid : ['/sys/fs/cgroup'];
  // The suffix keeps a name such as "tasks" apart from the kernel's own files.
  return hierarchies.map((path) => join(path, 'requorum', `${lab}.lab`, host && `${host}.host`));
}

/** Kills every process in the cgroups at once, and removes them. */
export async function emptyCgroups(cgroups: string[]): Promise<void> {
  const script = sh`
    set -e
    for cgroup in ${cgroups}; do
      [ ! -e "$cgroup/cgroup.kill" ] || echo 1 >"$cgroup/cgroup.kill"
      [ ! -d "$cgroup" ] || find "$cgroup" -depth -type d -delete
    done`;
  await until('the hosts to stop', () => succeeds(machine, script));
}
