import type { HostFacts } from '../model';

/** What every host that is changed must have. */
export const REQUIRED_TOOLS = ['curl', 'openssl', 'tar', 'sha256sum', 'flock', 'timeout', 'systemctl'];

export function missingTools({ system, etcd }: HostFacts): string[] {
  const general = REQUIRED_TOOLS.filter((tool) => system && !system.tools.includes(tool));
  return [...new Set([...general, ...etcd.flatMap((one) => one.missingTools ?? [])])];
}
