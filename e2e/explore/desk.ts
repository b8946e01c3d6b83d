import { isSuccess, answerTo, gistOf, questionsOf } from './advice';
import type { Oracle } from './oracle';
import type { Json, Product, Transcript } from './product';
import { run, succeeds, within } from './shell';
import { servingHost } from './truth';
import { doomed, type World } from './world';
import type { Writes } from './writes';

export interface Scene {
  world: World;
  writes: Writes;
  oracle: Oracle;
  transcript: Transcript;
  /** The flags of the latest run, which hold for its resume and undo too. */
  choices: string[];
}

/** A fault that strikes once so many steps have ended. */
export interface Blow {
  afterSteps: number;
  strike(kill: () => void): Promise<void>;
  harmsCluster: boolean;
}

/** One person's commands, each under the oracle's eye. */
export class Desk {
  constructor(
    private readonly scene: Scene,
    readonly product: Product,
  ) {}

  /** A command that must change nothing. */
  async look(...args: string[]) {
    const expectUnchanged = this.scene.oracle.watchFiles();
    const { json } = await this.product.run(args);
    this.scene.transcript.note(`  ${gistOf(json)}`);
    expectUnchanged(args[0]);
    return json;
  }

  /** Plans again with each answer, until no question is left that can be answered. */
  async plan() {
    const flags: string[] = [];
    for (;;) {
      const plan = await this.look('plan', ...flags);
      const answers = plan.error ? [] : questionsOf(plan).map((choice) => answerTo(choice, this.scene.world) ?? []);
      const fresh = answers.filter((answer) => answer.length > 0 && !`${flags},`.includes(`${answer},`));
      // A loss is weighed last, since another answer may spare it.
      const others = fresh.filter(([flag]) => flag !== '--accept-data-loss');
      if (fresh.length === 0) return { plan, flags };
      flags.push(...(others.length > 0 ? others : fresh).flat());
    }
  }

  /** `recover`, `resume` or `undo`. The report is null if it was killed. */
  async act(args: string[], blow?: Blow) {
    const { scene } = this;
    const { world, oracle, writes } = scene;
    if (doomed(world).length > 0) await writes.excuseDestroyed();
    const expectUnchanged = oracle.watchFiles();
    const expectQuorumKept = await oracle.watchQuorum();
    let striking: Promise<number> | undefined;
    const onStep = (ended: number, kill: () => void) => {
      if (!blow || ended < blow.afterSteps || striking) return;
      striking = blow.strike(kill).then(Date.now);
      // Its failure is thrown once the command has ended.
      striking.catch(() => undefined);
    };
    const { json: report, stderr } = await this.product.run([...args, '--yes'], onStep).catch(async (error) => {
      await expectQuorumKept(args[0], true);
      throw error;
    });
    const struckAt = (await striking) ?? 0;
    const harmedAt = blow?.harmsCluster ? struckAt : 0;
    const wasStruck = struckAt > 0;
    if (!report) await this.untilScriptsEnd();

    if (args[0] === 'recover') scene.choices = report?.outcome === 'refused' ? [] : args;
    const isLossAccepted = scene.choices.includes('--accept-data-loss');
    // Whoever accepts a restore, or the loss of one side, accepts that what served is stopped.
    await expectQuorumKept(args[0], harmedAt > 0 || isLossAccepted);
    if (isLossAccepted) {
      const kept = scene.choices.find((_, at) => scene.choices[at - 1] === '--keep');
      await writes.excuseAccepted(isSuccess(report) ? await servingHost(world) : undefined, kept);
    }
    if (!report) return { report, isOutdated: true, wasStruck };

    const saysUnchanged = ['refused', 'healthy'].includes(report.outcome) || /Nothing was changed/.test(stderr);
    if (saysUnchanged && !harmedAt) expectUnchanged(args[0]);
    // No product can know of a fault that came after its last look.
    const isOutdated = harmedAt > 0 && harmedAt > lastLookOf(report);
    if (report.observed && !isOutdated) await oracle.expectObserved(report.observed);
    if (isSuccess(report) && !isOutdated && args[0] !== 'undo') await oracle.expectHealthy(report.outcome);
    return { report, isOutdated, wasStruck };
  }

  /** A script that has started on a host runs to its end, with or without the product. */
  private untilScriptsEnd() {
    const hosts = this.scene.world.lab.hosts.filter(({ isOn }) => isOn);
    return Promise.all(hosts.map((host) => within(15, async () => !(await succeeds(run(host, 'pgrep -x sudo'))))));
  }
}

/** When the look began that a report's claims rest on. */
function lastLookOf(report: Json) {
  if (!isSuccess(report)) return Date.parse(report.observed?.at ?? report.updatedAt ?? 0) - 1000;
  const proof = report.steps.findLast(({ id }) => /^(etcd\/)?(prove|verify)/.test(id));
  return Date.parse(proof?.attempts.at(-1)?.startedAt ?? 0);
}
