import type { HostFacts } from '../model';

/** What every host that is changed must have. */
export const REQUIRED_TOOLS = ['curl', 'openssl', 'tar', 'sha256sum', 'flock', 'timeout', 'systemctl'];

export function missingSystemTools({ system }: HostFacts): string[] {
  return REQUIRED_TOOLS.filter((tool) => system && !system.tools.includes(tool));
}

/** With etcd's own, which a host that joins is given. */
export function missingTools(facts: HostFacts): string[] {
  return [...new Set([...missingSystemTools(facts), ...facts.etcd.flatMap((one) => one.missingTools ?? [])])];
}
