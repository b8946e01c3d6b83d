// What an operator does with huge inputs, as named moves in order. A spec bounds the page, and a benchmark times it.
import type { Page } from '@playwright/test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assess } from '../../shared/diagnosis/assess';
import type { EventBody, JournalEvent } from '../../shared/journal/events';
import { foldJournal } from '../../shared/journal/fold';
import { summarize } from '../../shared/journal/summary';
import type { Choices } from '../../shared/model';
import { lostQuorum } from '../../shared/testing/lost-quorum';
import { anUnreachableHost } from '../../shared/testing/scenario';
import { journal, journalUntil, planRebuild, withWorkers, workerSteps } from './incidents';
import type { Stage } from './stage';

type Moves = Record<string, () => Promise<unknown>>;

/** These find things with CSS selectors: a search by role or text is a long task of its own in the page. */
export function handsOn(page: Page) {
  const find = (selector: string, hasText?: string) => page.locator(selector, { hasText }).first();
  return {
    see: (selector: string, text?: string) => find(selector, text).waitFor(),
    click: (selector: string, text?: string) => find(selector, text).click(),
    type: (label: string, text: string) => find(`[aria-label="${label}"]`).pressSequentially(text, { delay: 60 }),
    /** Turns the wheel, and then jumps to one end. */
    async scroll(selector: string, to: 'Home' | 'End') {
      await find(selector).hover();
      for (let turn = 0; turn < 10; turn++) await page.mouse.wheel(0, to === 'End' ? 300 : -300);
      await find(selector).press(to);
    },
  };
}

/** Hands items over as a busy engine would, without waiting for the page. */
async function stream<Item>(items: Item[], perSecond: number, take: (item: Item) => void) {
  for (const [index, item] of items.entries()) {
    take(item);
    if (index % (perSecond / 100) === 0) await sleep(10);
  }
}

const stamped = (body: EventBody): JournalEvent => ({ ...body, at: journal.at(-1)!.at });

/** The endpoint moves, so every worker has a step of its own. */
async function manyHosts(stage: Stage): Promise<Moves> {
  const { page, feed } = stage;
  const { see, click, type, scroll } = handsOn(page);
  const assessment = withWorkers(lostQuorum.assessment, 4995);
  const added = workerSteps(assessment);
  const steps = [...lostQuorum.plan.steps, ...added];
  const plan = async (choices: Choices) => {
    const small = await planRebuild(choices);
    return small.steps.length > 0 ? { ...small, steps } : small;
  };
  const work = added.flatMap(({ id: step, host, commands }): EventBody[] => [
    { type: 'step-started', step },
    { type: 'step-changing', step },
    { type: 'log', step, host, kind: 'command', text: commands.join('\n') },
    { type: 'backup', step, host: host!, path: '/var/lib/requorum/kubelet.conf', what: 'kubelet.conf' },
    { type: 'step-ended', step, result: 'done', reason: null, advice: null },
  ]);
  await stage.open({}, { plan });
  await stage.button('Open an inventory').waitFor();
  return {
    async 'hosts answer'() {
      feed.update({ activity: 'diagnosing', inventory: assessment.inventory });
      await stream(assessment.hosts, 2000, (host) => feed.addHost(host));
      await see('.action-bar', '5,000 of 5,000 checked');
    },
    async 'the diagnosis arrives'() {
      feed.update({ activity: null, assessment });
      await see('.action-bar', 'Choose a repair');
    },
    async 'scroll and search hosts'() {
      await click('.tab', 'Hosts');
      await scroll('.virtual[aria-label=Hosts]', 'End');
      await see('.host-row', 'worker-4995');
      await type('Search hosts', '-1234');
      await see('.host-row', 'worker-1234');
      await type('Search workers', '-4321');
      await see('.node', 'worker-4321');
    },
    async 'open a host'() {
      await click('.node', 'worker-4321');
      await click('.dialog [aria-label=Close]');
    },
    async 'search certificates'() {
      await click('.tab', 'Certificates');
      await type('Search certificates', '-4321:');
      await see('.list-row', 'worker-4321');
    },
    async 'reload the diagnosis'() {
      await page.reload();
      await see('.action-bar', 'Choose a repair');
    },
    async choose() {
      await click('.action-bar .primary');
      await click('.option:has([name="gone n1"])', 'n4');
      await click('.option:has([name="gone n3"])', 'n5');
      await click('.option', 'powered off or isolated');
      await see('.action-note', 'Rebuild from n2');
    },
    async review() {
      await click('.action-bar .primary');
      await click('.section .button', 'Show all commands');
      await scroll('.screen-scroll', 'End');
      await click('.show-more .button');
    },
    async 'steps run'() {
      feed.update({ activity: 'running' });
      stage.play([{ ...journal[0], assessment, plan: { ...lostQuorum.plan, steps } }, ...journal.slice(1, -1)]);
      await stream(work.slice(0, 12_500).map(stamped), 5000, (event) => feed.addEvent(event));
      await see('.run-progress', '2,508 of');
    },
    async 'follow the report'() {
      await click('.rail button', 'Report');
      await stream(work.slice(12_500).map(stamped), 5000, (event) => feed.addEvent(event));
      stage.play(journal.slice(-1));
      feed.update({ activity: null });
      await see('.screen-head', 'Recovered');
      await click('.rail button', 'Run');
    },
    async 'search steps'() {
      await click('.tab', 'Hosts');
      await see('.lane');
      await click('.tab', 'Steps');
      await type('Search steps and logs', 'worker-4321');
      await see('.step', 'worker-4321');
    },
    async 'open the report'() {
      await click('.rail button', 'Report');
      await see('.section h2', 'Transcript');
      await scroll('.screen-scroll', 'End');
    },
    async 'reload the run'() {
      await page.reload();
      await see('h1', 'The cluster is recovered');
    },
    async 'no host answers'() {
      const silent = assessment.hosts.map(({ name }) => anUnreachableHost(name));
      feed.update({ assessment: assess(assessment.inventory, silent) });
      await click('.rail button:enabled', 'Choose');
      await click('.rail button', 'Diagnose');
      await see('.evidence');
    },
  };
}

export function manyLines() {
  return Array.from({ length: 200_000 }, (_, index) => {
    const text = `{"level":"info","caller":"etcdserver/server.go","msg":"applied entry","index":${index + 1}}`;
    return stamped({ type: 'log', step: 'etcd/stop/n2', host: 'n2', kind: 'output', text });
  });
}

async function longLog(stage: Stage): Promise<Moves> {
  const { page, feed } = stage;
  const { see, click, type, scroll } = handsOn(page);
  const start = journalUntil('step-started');
  const lines = manyLines();
  const seeLine = (number: number) => see('.log li', `"index":${number}}`);
  stage.api.listRuns = async () => [{ ...summarize(foldJournal(start)), run: 'earlier' }];
  stage.api.readRun = async () => [...start, ...lines];
  await stage.running(start);
  await stage.tab('Log').click();
  return {
    async 'lines arrive'() {
      await stream(lines, 50_000, (line) => feed.addEvent(line));
      await seeLine(200_000);
    },
    async 'scroll and search'() {
      await scroll('.log .virtual', 'Home');
      await seeLine(1);
      await type('Search steps and logs', ':123456');
      await seeLine(123_456);
    },
    async 'open the report'() {
      await click('.rail button', 'Report');
      await see('.section h2', 'Transcript');
    },
    async 'reload the page'() {
      await page.reload();
      await see('.tab', '200,000');
    },
    async 'open the step'() {
      await click('.step > button', 'Stop etcd');
      await seeLine(200_000);
    },
    async 'open it as a past run'() {
      await click('[aria-label="Past runs"]');
      await click('.past-run');
      await see('.tab', '200,000');
    },
  };
}

export const LARGE = { '5,000 hosts': manyHosts, '200,000 log lines': longLog };
