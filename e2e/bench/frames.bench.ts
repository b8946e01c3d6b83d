import { LARGE } from '../screens/large';
import { Stage, test } from '../screens/stage';
import { measure } from './measure';

/** A frame waits for the task before it. This is processor time, so other work on the machine does not count. */
function longestTaskMs(trace: Buffer) {
  const { traceEvents } = JSON.parse(String(trace));
  const threads = traceEvents.filter((event) => event.args?.name === 'CrRendererMain').map(({ tid }) => tid);
  const tasks = traceEvents.filter((event) => event.name === 'RunTask' && threads.includes(event.tid));
  return tasks.reduce((most, { tdur = 0 }) => Math.max(most, tdur), 0) / 1000;
}

for (const [name, prepare] of Object.entries(LARGE)) {
  test(`frames with ${name}`, ({ browser }) =>
    measure(`Longest task of the page with ${name}, in ms`, async () => {
      const page = await browser.newPage();
      const stage = new Stage(page);
      const figures: Record<string, number> = {};
      for (const [move, perform] of Object.entries(await prepare(stage))) {
        await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
        await perform();
        figures[move] = longestTaskMs(await browser.stopTracing());
      }
      await page.close();
      stage.close();
      return figures;
    }));
}
