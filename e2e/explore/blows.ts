import type { Blow, Scene } from './desk';
import { inject, PRIMITIVES } from './faults';
import type { MidRunFault } from './incident';
import type { Json } from './product';
import { run, succeeds } from './shell';

const stepsAt = (percent: number, plan: Json) => 1 + Math.floor((percent / 100) * (plan.steps.length - 1));

export const killAt = (percent: number, plan: Json): Blow => ({
  afterSteps: stepsAt(percent, plan),
  harmsCluster: false,
  strike: async (kill) => kill(),
});

/** Aims a mid-run fault at a host of the plan. Where the plan has none that it can strike, the product is killed. */
export async function aim({ world, writes, transcript }: Scene, { name, target, at }: MidRunFault, plan: Json) {
  const planned: Json[] = plan.after[0]?.members ?? [];
  const isTarget = ({ fate }) => ['added', 'rejoined'].includes(fate) === (target === 'joiner');
  const host = [...planned.filter(isTarget), ...planned]
    .map((member) => world.lab.hosts.find((one) => one.name === member.host))
    .find((one) => one?.isOn && one !== world.bystander && world.obstacles.every((obstacle) => obstacle.host !== one));
  if (!host || !PRIMITIVES[name]) return killAt(at, plan);
  // The disk of "disk-full" is in memory.
  if (await succeeds(run(host, `findmnt -t tmpfs ${world.layout.dataDir}`))) return killAt(at, plan);

  // With the last host that has the keys and a backup gone, there would be nothing to recover from.
  const others = world.members.filter((one) => one !== host && !world.gone.has(one));
  const backups = await Promise.all(others.map((one) => succeeds(one.read('/var/backups/etcd-nightly/snapshot.db'))));
  const fault = PRIMITIVES[name].losesHost && !backups.includes(true) ? 'power-cut' : name;
  const strike = async () => {
    transcript.note(`FAULT ${fault}(${host.name})`);
    await inject(world, fault, [host]);
    await writes.excuseDestroyed();
  };
  return { afterSteps: stepsAt(at, plan), harmsCluster: true, strike };
}
