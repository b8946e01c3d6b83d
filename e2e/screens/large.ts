// What an operator does with huge inputs, as named moves in order. A spec bounds the page, and a benchmark times it.
import type { JournalEvent } from '../../shared/journal/events';
import { lostQuorum } from '../../shared/testing/lost-quorum';
import { journalUntil, planRebuild, withWorkers } from './incidents';
import type { Stage } from './stage';

type Moves = Record<string, () => Promise<unknown>>;

// These wait with CSS selectors: a search by role or text is a long task of its own in the page.

async function manyHosts(stage: Stage): Promise<Moves> {
  const { page, feed } = stage;
  const large = withWorkers(lostQuorum.assessment, 4995);
  const shown = (selector: string, hasText: string) => page.locator(selector, { hasText }).first();
  await stage.open({}, { plan: planRebuild });
  await stage.button('Open an inventory').waitFor();
  return {
    async 'hosts answer'() {
      feed.update({ activity: 'diagnosing', inventory: large.inventory });
      await shown('.action-bar', '0 of 5,000 checked').waitFor();
      for (let count = 500; count <= 5000; count += 500) {
        for (const host of large.hosts.slice(count - 500, count)) feed.addHost(host);
        await shown('.action-bar', `${count.toLocaleString('en-US')} of 5,000 checked`).waitFor();
      }
    },
    async 'the diagnosis arrives'() {
      feed.update({ activity: null, assessment: large });
      await shown('.action-bar', 'Choose a repair').waitFor();
    },
    async 'list, scroll and search'() {
      await shown('.tab', 'Certificates').click();
      await shown('.tab', 'Hosts').click();
      await page.locator('.virtual[aria-label=Hosts]').press('End');
      await shown('.host-row', 'worker-4995').waitFor();
      await page.locator('[aria-label="Search workers"]').pressSequentially('-4321');
      await shown('.node', 'worker-4321').waitFor();
    },
  };
}

async function longLog(stage: Stage): Promise<Moves> {
  const { page } = stage;
  const start = journalUntil('step-started');
  const line = (number: number): JournalEvent => ({
    ...{ type: 'log', at: start.at(-1)!.at, step: 'etcd/stop/n2', host: 'n2', kind: 'output' },
    text: `{"level":"info","caller":"etcdserver/server.go","msg":"applied entry","index":${number}}`,
  });
  const shows = (number: number) => page.locator('.log li', { hasText: `"index":${number}}` }).waitFor();
  await stage.running(start);
  await stage.tab('Log').click();
  return {
    async 'lines arrive'() {
      for (let count = 0; count < 200_000; count += 4000) {
        stage.play(Array.from({ length: 4000 }, (_, index) => line(count + index + 1)));
        await shows(count + 4000);
      }
    },
    async 'scroll and search'() {
      await page.locator('.log .virtual').press('Home');
      await shows(1);
      await page.locator('[type=search]').pressSequentially(':123456');
      await shows(123_456);
    },
    async 'open the report'() {
      await page.locator('.rail button', { hasText: 'Report' }).click();
      await page.locator('.timeline').waitFor();
    },
    async 'reload the page'() {
      await page.reload();
      await page.locator('.tab', { hasText: '200,000' }).waitFor();
    },
  };
}

export const LARGE = { '5,000 hosts': manyHosts, '200,000 log lines': longLog };
