import type { Lab } from '../../electron/drill/lab';
import { canRun, gistOf, isSuccess } from './advice';
import { killAt } from './blows';
import { Desk, type Scene } from './desk';
import { inject, PRIMITIVES } from './faults';
import { powerOn } from './faults/hosts';
import { describe, type Fault, type Incident } from './incident';
import { Operator } from './operator';
import { Oracle } from './oracle';
import { Product, Transcript } from './product';
import { settle } from './settle';
import { succeeds, within } from './shell';
import { isFenced, keysOn } from './truth';
import { Violation } from './violation';
import { buildWorld } from './world';
import { Writes } from './writes';

export interface Result {
  /** Invariant 0 is a failure of the explorer itself, which proves nothing of the product. */
  failure: { invariant: number; message: string } | null;
  plans: number;
  /** The obstacles that the product stated, and the operator mended. */
  mended: string[];
  writes: { acknowledged: number; lost: number; statedLosses: number; destroyed: number };
}

async function colleagueRuns(desk: Desk, at: number) {
  const { plan, flags } = await desk.plan();
  if (canRun(plan) && plan.steps.length > 0) await desk.act(['recover', ...flags, '--plan', plan.id], killAt(at, plan));
}

async function breakCluster(scene: Scene, faults: Fault[], colleague: Desk) {
  const { world, writes, transcript } = scene;
  await within(10, () => writes.acknowledged.length >= 6);
  for (const { name, hosts, at = 50 } of faults) {
    transcript.note(`FAULT ${name}(${hosts})`);
    if (PRIMITIVES[name].strikes === 'run') {
      await settle(scene);
      await colleagueRuns(colleague, at);
      continue;
    }
    await inject(
      world,
      name,
      hosts.map((host) => world.lab.host(host)),
    );
    await writes.excuseDestroyed();
    // So that a member which this fault stopped is behind when the next one strikes.
    const struckAt = Date.now();
    await within(0.5, () => writes.between(struckAt).length > 0);
  }
  await settle(scene);
}

async function bringBackGoneHost(scene: Scene, desk: Desk) {
  const { world, oracle, transcript } = scene;
  const host = world.members.find((member) => world.gone.has(member));
  if (!host) return;
  transcript.note(`FAULT ${host.name} is powered on again`);
  await powerOn(host);
  world.inventory.leftOut.delete(host.name);
  world.inventory.save();
  let { report } = await desk.act(['recover']);
  // One that a run left as a cluster of its own serves again, and only the operator can give its writes up.
  if (!isSuccess(report) && (await within(12, () => succeeds(keysOn(world, host, '/canary/'))))) {
    ({ report } = await desk.act(['recover', ...(await desk.plan()).flags]));
  }
  if (!isSuccess(report) || !(await isFenced(world, host))) {
    throw new Violation(4, `${host.name} came back, and a plain recover did not fence it: ${gistOf(report)}`);
  }
  await oracle.expectHealthy(report.outcome);
}

/** Builds the cluster in an empty lab, breaks it, and has the operator recover it. The transcript goes to `folder`. */
export async function play(incident: Incident, lab: Lab, bundle: string, folder: string): Promise<Result> {
  const transcript = new Transcript(folder);
  transcript.note(`${describe(incident)}\n${JSON.stringify(incident)}\n${new Date().toISOString()}`);
  const world = await buildWorld(lab, incident.cluster);
  const writes = new Writes(world);
  const oracle = new Oracle(world, writes);
  const scene: Scene = { world, writes, oracle, transcript, choices: [] };
  const deskOf = (person: string) =>
    new Desk(scene, new Product(bundle, person, world.connectFlags, transcript, world.hasKubernetes ? 600 : 240));
  const desk = deskOf('operator');
  const operator = new Operator(scene, desk, incident);

  const failures: NonNullable<Result['failure']>[] = [];
  const record = (error: Error) => {
    const isViolation = error instanceof Violation;
    failures.push({ invariant: isViolation ? error.invariant : 0, message: error.message });
    transcript.note(isViolation ? `BROKEN ${error.invariant}: ${error.message}` : `ERROR ${error.stack}`);
  };
  try {
    await breakCluster(scene, incident.faults, deskOf('colleague'));
    await operator.recover();
    if (!incident.faults.some(({ name }) => PRIMITIVES[name].evicts)) await oracle.expectNoMemberDropped();
    if (incident.goneReturns) await bringBackGoneHost(scene, desk);
  } catch (error) {
    record(error as Error);
  }
  await Promise.all([
    writes.stop(),
    oracle.expectBystanderUntouched().catch(record),
    oracle.expectNoSecretIn(folder).catch(record),
  ]);
  if (failures.length > 0) await keepLogs(scene);
  return {
    failure: failures[0] ?? null,
    plans: operator.plans,
    mended: operator.mended,
    writes: { acknowledged: writes.acknowledged.length, ...oracle.missing },
  };
}

async function keepLogs({ world, writes, transcript }: Scene) {
  const logs = 'journalctl -q -u etcd -n 300 -o cat; tail -qn 300 /var/log/pods/*_etcd-*/etcd/*.log';
  for (const host of [...world.members, ...world.spares].filter(({ isOn }) => isOn)) {
    transcript.keep(`etcd-${host.name}.log`, (await host.exec(logs)).stdout.toString());
  }
  const line = ({ key, host, at, excuse }) => `${key} ${host.name} ${new Date(at).toISOString()} ${excuse ?? ''}\n`;
  transcript.keep('writes.txt', writes.acknowledged.map(line).join(''));
}
