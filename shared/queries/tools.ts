import type { HostFacts } from '../model/facts';
import { traitsOf } from './supervisors';

/** What every host that is changed must have. */
export const REQUIRED_TOOLS = ['curl', 'openssl', 'tar', 'sha256sum', 'flock', 'timeout', 'systemctl'];

export function missingTools({ system, etcd }: HostFacts): string[] {
  const general = REQUIRED_TOOLS.filter((tool) => system && !system.tools.includes(tool));
  return [...new Set([...general, ...etcd.flatMap((one) => one.missingTools ?? [])])];
}

/** Only a rebuild or a restore needs it, to get the tools of a stopped member out of their image. */
export function missingImageTool({ etcd, system }: HostFacts): string | undefined {
  return etcd.flatMap((one) => traitsOf(one).imageTool ?? []).find((tool) => !system?.tools.includes(tool));
}
