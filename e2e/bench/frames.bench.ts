import { LARGE } from '../screens/large';
import { Stage, test } from '../screens/stage';
import { measure } from './measure';

/** Asks for every frame, and marks each in the trace. */
const MARK_FRAMES = `(function mark() { console.timeStamp('frame'); requestAnimationFrame(mark); })()`;

/**
 * The most processor time that the page's thread spent from one frame to the next: all tasks, layout and garbage
 * collection together. Other work on the machine does not count.
 */
function longestFrameMs(trace: Buffer) {
  const marks = JSON.parse(String(trace))
    .traceEvents.filter(({ name, args }) => name === 'TimeStamp' && args.data.message === 'frame')
    .sort((a, b) => a.ts - b.ts);
  test.expect(marks.length).toBeGreaterThan(1);
  return Math.max(...marks.slice(1).map(({ tts }, index) => tts - marks[index].tts)) / 1000;
}

for (const [name, prepare] of Object.entries(LARGE)) {
  test(`frames with ${name}`, ({ browser }) =>
    measure(`Longest frame with ${name}, in ms`, async () => {
      const page = await browser.newPage();
      await page.addInitScript(MARK_FRAMES);
      const stage = new Stage(page);
      const figures: Record<string, number> = {};
      for (const [move, perform] of Object.entries(await prepare(stage))) {
        await browser.startTracing(page, { categories: ['devtools.timeline'] });
        await perform();
        // What a move sets off may be drawn after the thing that it waited for.
        await page.waitForTimeout(300);
        figures[move] = longestFrameMs(await browser.stopTracing());
      }
      await page.close();
      stage.close();
      return figures;
    }));
}
