import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { canRun, findingOn, gistOf, isStated, isSuccess } from './advice';
import { aim } from './blows';
import type { Desk, Scene } from './desk';
import type { Incident } from './incident';
import type { Json } from './product';
import { settle } from './settle';
import { within } from './shell';
import { healthyMembers } from './truth';
import { Violation } from './violation';

const MAX_PLANS = 3;
/** How often a person looks again, when the product has nothing to offer. */
const MAX_WASTED_LOOKS = 2;
const MAX_MOVES = 3;

/** A person who does what the product advises, and nothing else. */
export class Operator {
  plans = 0;
  readonly mended: string[] = [];
  private midRun: Incident['midRun'];
  private losesJournal: boolean;
  private takesOtherMove: boolean;

  constructor(
    private readonly scene: Scene,
    private readonly desk: Desk,
    incident: Incident,
  ) {
    this.midRun = incident.midRun;
    this.losesJournal = incident.lostJournal === true;
    this.takesOtherMove = incident.otherMove === true;
  }

  /** Ends when the product and the oracle agree that the cluster is healthy. */
  async recover() {
    let last = '';
    for (let wasted = 0; ;) {
      const diagnosis = await this.desk.look('diagnose');
      if (diagnosis.verdict === 'healthy') return void (await this.scene.oracle.expectHealthy('healthy'));
      // The first plan is tried with the obstacles in place, since it must be safe even so.
      if (this.plans > 0 && (await this.mendStated(diagnosis))) continue;

      const { plan, flags } = await this.desk.plan();
      const hasWork = canRun(plan) && plan.steps.length > 0;
      if (hasWork && this.plans === MAX_PLANS) {
        throw new Violation(4, `three plans were not enough. The last: ${last}. Now ${gistOf(diagnosis)}`);
      }
      const ending = hasWork ? await this.runPlan(plan, flags) : plan;
      last = ending ? gistOf(ending) : 'killed';
      const hasGotOn = hasWork || (await this.mendStated(diagnosis, ending)) || (await this.correctInventory());
      wasted = hasGotOn ? 0 : wasted + 1;
      if (hasGotOn) continue;
      if (wasted > MAX_WASTED_LOOKS) {
        const left = this.scene.world.obstacles.map(({ name, host }) => `${name}(${host.name})`).join() || 'none';
        throw new Violation(4, `a dead end. Unstated obstacles: ${left}. ${gistOf(diagnosis)}. Plan: ${last}`);
      }
      await within(5, () => healthyMembers(this.scene.world).then(Boolean, () => false));
    }
  }

  private async runPlan(plan: Json, flags: string[]) {
    const blow = this.midRun && (await aim(this.scene, this.midRun, plan));
    const ending = await this.desk.act(['recover', ...flags, '--plan', plan.id], blow);
    this.plans++;
    if (ending.wasStruck) {
      this.midRun = undefined;
      await settle(this.scene);
    }
    if (ending.report?.outcome === 'refused') return ending.report;
    const report = this.losesJournal ? this.loseJournal() : await this.followMoves(ending);
    if (isSuccess(report)) await this.correctInventory();
    return report;
  }

  private loseJournal() {
    const { transcript } = this.scene;
    const runs = join(this.desk.product.home, 'runs');
    transcript.note('FAULT the journal is lost');
    if (existsSync(runs)) renameSync(runs, join(transcript.folder, 'lost-runs'));
    this.losesJournal = false;
    return null;
  }

  /** Takes the moves that a run offers, until it has recovered or the move is a new plan. */
  private async followMoves({ report, isOutdated }: { report: Json; isOutdated: boolean }) {
    const { writes } = this.scene;
    report ??= await this.desk.look('report');
    for (let taken = 0; !isSuccess(report) && taken < MAX_MOVES; taken++) {
      const offeredAt = Date.now();
      const wasServing = offeredAt - writes.lastAt < 1000;
      const hasMended = await this.mendStated(report);
      // A release that offers no moves gets one resume.
      const moves = report.moves ?? (taken === 0 ? [{ kind: 'resume' }] : []);
      const move = moves.at(this.takesOtherMove ? -1 : 0);
      if (moves.length > 1) this.takesOtherMove = false;
      if (!move || move.kind === 'plan') break;

      const isPromised = report.moves !== undefined && !(isOutdated && report.ended);
      ({ report, isOutdated } = await this.desk.act([move.kind]));
      // Writes that began only after the offer are news, and rightly stop an undo.
      const isOvertaken = move.kind === 'undo' && (hasMended || (!wasServing && writes.lastAt > offeredAt));
      if (isPromised && !isOvertaken && (report.error || ['refused', 'failed'].includes(report.outcome))) {
        throw new Violation(3, `it offered ${move.kind}, which then ended: ${gistOf(report)}`);
      }
      if (move.kind === 'undo') return null;
    }
    return report;
  }

  /** Mends each obstacle that these answers name, and no other. */
  private async mendStated(...answers: Json[]) {
    const { world, transcript } = this.scene;
    const stated = world.obstacles.filter((obstacle) => answers.some((answer) => isStated(obstacle, answer)));
    // The last first: nothing can be mended on a host until it has power.
    for (const obstacle of stated.reverse()) {
      if (!obstacle.host.isOn && obstacle.name !== 'power-cut') continue;
      transcript.note(`MEND ${obstacle.name}(${obstacle.host.name})`);
      await obstacle.mend(findingOn(obstacle, answers[0])?.commands ?? []);
      world.obstacles = world.obstacles.filter((other) => other !== obstacle);
      this.mended.push(obstacle.name);
    }
    const hasMended = stated.some((obstacle) => !world.obstacles.includes(obstacle));
    if (hasMended) await settle(this.scene);
    return hasMended;
  }

  /** Once the cluster is whole, the inventory follows it, as a run's follow-up asks. */
  private async correctInventory() {
    const { world, transcript } = this.scene;
    const { inventory, gone } = world;
    const members = (await healthyMembers(world).catch(() => undefined))?.map(({ name }) => name).sort();
    const isListed = [...gone].some(({ name }) => !inventory.leftOut.has(name));
    if (!members || (!isListed && `${members}` === `${inventory.members}`)) return false;
    transcript.note(`The inventory's members are now ${members}`);
    inventory.members = members;
    for (const { name } of gone) inventory.leftOut.add(name);
    inventory.save();
    return true;
  }
}
