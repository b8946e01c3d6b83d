import type { Scene } from './desk';
import { within } from './shell';
import { isMajorityRunning } from './truth';

/** Lets an election end, where enough members run to hold one. No person is at the keyboard sooner than that. */
export async function settle({ world, writes }: Scene) {
  const began = Date.now();
  const members = world.inventory.members.map((name) => world.lab.host(name));
  const isHopeless = async () => Date.now() - began > 1000 && !(await isMajorityRunning(members));
  await within(12, async () => writes.between(began).length >= 3 || isHopeless());
}
