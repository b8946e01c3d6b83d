import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lostQuorum } from '../../shared/testing/lost-quorum';
import { journal, withWorkers } from '../screens/incidents';
import { handsOn, LARGE, manyLines } from '../screens/large';
import { Stage } from '../screens/stage';
import { test } from '../support/app';
import { measure } from './measure';

/** No frame may take longer. */
const TARGET_MS = 200;

/** Asks for every frame, and marks each in the trace. */
const MARK_FRAMES = `(function mark() { console.timeStamp('frame'); requestAnimationFrame(mark); })()`;

/**
 * The most processor time that the page's thread spent from one frame to the next: all tasks, layout and garbage
 * collection together. Other work on the machine does not count.
 */
function longestFrameMs(trace: Buffer) {
  const marks = JSON.parse(String(trace))
    .traceEvents.filter(({ name, args }) => name === 'TimeStamp' && args.data?.message === 'frame')
    .sort((a, b) => a.ts - b.ts);
  test.expect(marks.length).toBeGreaterThan(1);
  return Math.max(...marks.slice(1).map(({ tts }, index) => tts - marks[index].tts)) / 1000;
}

for (const [name, prepare] of Object.entries(LARGE)) {
  test(`frames with ${name}`, ({ browser }) =>
    measure(`Longest frame with ${name}, in ms (target ${TARGET_MS})`, async () => {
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

// Electron carries messages in its own way, and here the privileged side is the real one.
test('frames in Electron', ({ openDesktop, home }, info) => {
  const run = '20260314-030741-0000';
  const created = { ...journal[0], run, assessment: withWorkers(lostQuorum.assessment, 4995) };
  const events = [created, ...journal.slice(1, 3), ...manyLines(), ...journal.slice(3)];
  mkdirSync(join(home, 'runs'), { recursive: true });
  writeFileSync(join(home, 'runs', `${run}.jsonl`), events.map((event) => `${JSON.stringify(event)}\n`).join(''));

  return measure(`Longest frame in Electron with both, in ms (target ${TARGET_MS})`, async () => {
    const { app, page } = await openDesktop();
    const { see, click, type, scroll } = handsOn(page);
    await click('[aria-label="Past runs"]');
    await see('.past-run');
    await page.evaluate(MARK_FRAMES);
    const moves = {
      async 'open a past run'() {
        await click('.past-run');
        await see('.section h2', 'Transcript');
      },
      async 'scroll and search its log'() {
        await click('.rail button', 'Run');
        await click('.tab', 'Log');
        await see('.tab', '200,0');
        await scroll('.log .virtual', 'Home');
        await type('Search steps and logs', ':123456');
        await see('.log li', ':123456');
      },
    };
    const figures: Record<string, number> = {};
    for (const [move, perform] of Object.entries(moves)) {
      await app.evaluate(({ contentTracing }) =>
        contentTracing.startRecording({ included_categories: ['devtools.timeline'], excluded_categories: ['*'] }),
      );
      await perform();
      await page.waitForTimeout(300);
      const file = await app.evaluate(
        ({ contentTracing }, to) => contentTracing.stopRecording(to),
        info.outputPath('trace'),
      );
      figures[move] = longestFrameMs(readFileSync(file));
    }
    await app.close();
    return figures;
  });
});
