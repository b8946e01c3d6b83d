import type { LabHost } from '../../../electron/drill/host';
import type { World } from '../world';
import { DISK_FAULTS, FILE_FAULTS, LINKS_AND_MOUNTS } from './files';
import { HOST_FAULTS } from './hosts';
import { BY_HAND_FAULTS, COLLEAGUES_RUN, INVENTORY_FAULTS, MEMBERSHIP_FAULTS } from './people';
import type { Primitive } from './primitive';

/** In the order in which they strike: each still finds what it needs after those above it. */
export const PRIMITIVES: Record<string, Primitive> = {
  ...MEMBERSHIP_FAULTS,
  ...LINKS_AND_MOUNTS,
  ...BY_HAND_FAULTS,
  ...FILE_FAULTS,
  ...DISK_FAULTS,
  ...HOST_FAULTS,
  'colleagues-run': COLLEAGUES_RUN,
  ...INVENTORY_FAULTS,
};

export async function inject(world: World, name: string, hosts: LabHost[]) {
  const { inject, obstacle, splits, strikes } = PRIMITIVES[name];
  const struck = strikes === 'none' ? [world.bystander] : hosts;
  world.maySplit ||= splits === true;
  await Promise.all(struck.map((host) => inject(world, host)));
  if (!obstacle) return;
  for (const host of struck) {
    world.obstacles.push({ ...obstacle, name, host, mend: (commands) => obstacle.mend(world, host, commands) });
  }
}
