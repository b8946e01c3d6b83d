// Huge inputs keep the page small. Each test also prints its longest task, which is what a frame has to wait for.
import type { Browser, Page } from '@playwright/test';
import type { JournalEvent } from '../shared/journal/events';
import { journalUntil, outage, planRebuild, withWorkers } from './screens/incidents';
import { expect, test } from './screens/stage';

const MOST_ELEMENTS = 1500;

/** Processor time on the page's main thread, so that other work on the machine does not count. */
async function measure(browser: Browser, page: Page, name: string, work: () => Promise<unknown>) {
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
  await work();
  const { traceEvents } = JSON.parse(String(await browser.stopTracing()));
  const threads = traceEvents.filter((event) => event.args?.name === 'CrRendererMain').map(({ tid }) => tid);
  const tasks = traceEvents.filter((event) => event.name === 'RunTask' && threads.includes(event.tid));
  console.log(
    `${name}: longest task ${Math.round(tasks.reduce((most, { tdur = 0 }) => Math.max(most, tdur), 0) / 1000)} ms`,
  );
  expect(await page.locator('*').count()).toBeLessThan(MOST_ELEMENTS);
}

test('5,000 hosts', async ({ stage, page, browser }) => {
  const large = withWorkers(
    {
      ...outage,
      inventory: { ...outage.inventory, hosts: outage.inventory.hosts.slice(0, 5) },
      hosts: outage.hosts.slice(0, 5),
    },
    4995,
  );
  await stage.open({}, { plan: planRebuild });
  await stage.button('Open an inventory').waitFor();
  await measure(browser, page, 'hosts answer', async () => {
    stage.feed.update({ activity: 'diagnosing', inventory: large.inventory });
    for (let count = 500; count <= 5000; count += 500) {
      for (const host of large.hosts.slice(count - 500, count)) stage.feed.addHost(host);
      await page.locator('.action-bar', { hasText: `${count.toLocaleString('en-US')} of 5,000 checked` }).waitFor();
    }
  });
  await measure(browser, page, 'diagnosis arrives', async () => {
    stage.feed.update({ activity: null, assessment: large });
    await stage.button('Choose a repair').waitFor();
  });
  await measure(browser, page, 'scroll and search hosts', async () => {
    await stage.tab('Certificates').click();
    await stage.tab('Hosts').click();
    const hosts = page.getByRole('group', { name: 'Hosts', exact: true });
    await hosts.press('End');
    await expect(hosts).toContainText('worker-4995');
    await page.getByLabel('Search workers').pressSequentially('-4321');
    await expect(page.getByRole('group', { name: 'Workers' }).getByRole('button')).toHaveText([/worker-4321/]);
  });
});

test('200,000 log lines', async ({ stage, page, browser }) => {
  const start = journalUntil('step-started');
  const line = (number: number): JournalEvent => ({
    ...{ type: 'log', at: start.at(-1)!.at, step: 'etcd/stop/n2', host: 'n2', kind: 'output' },
    text: `{"level":"info","caller":"etcdserver/server.go","msg":"applied entry","index":${number}}`,
  });
  await stage.running(start);
  await stage.tab('Log').click();
  const log = page.getByRole('group', { name: "The run's log" });
  await measure(browser, page, 'lines arrive', async () => {
    for (let count = 0; count < 200_000; count += 4000) {
      stage.play(Array.from({ length: 4000 }, (_, index) => line(count + index + 1)));
      await page.locator('.log li', { hasText: `"index":${count + 4000}}` }).waitFor();
    }
  });
  await measure(browser, page, 'scroll and search the log', async () => {
    await log.press('Home');
    await expect(log).toContainText('"index":1}');
    await page.getByLabel('Search steps and logs').pressSequentially(':123456');
    await expect(log.getByRole('listitem')).toHaveText([/"index":123456/]);
  });
  await measure(browser, page, 'open the report', async () => {
    await stage.stage('Report').click();
    await expect(stage.title).toContainText('Recovery report');
  });
  await measure(browser, page, 'reload', async () => {
    await page.reload();
    await expect(stage.tab('Log')).toContainText('200,000');
  });
});
