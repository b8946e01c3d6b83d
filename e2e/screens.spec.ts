import AxeBuilder from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect, test } from './screens/stage';
import { reach, STATES } from './screens/states';

const SMALLEST = { width: 1024, height: 700 };
/** The same window at 200% zoom. */
const ZOOMED = { width: 512, height: 350 };
/** Set it to a folder to get a picture of every state. */
const pictures = process.env.SCREEN_PICTURES;

test.use({ viewport: SMALLEST, contextOptions: { reducedMotion: 'reduce' } });

/** What sticks out sideways, other than inside a log or a table, which scroll. */
function overflowing(page: Page) {
  return page.evaluate(() =>
    [...document.querySelectorAll('html, .top-bar, .screen-scroll, .action-bar, .cluster, .scrim, .scroller')]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => element.className || element.tagName),
  );
}

for (const state of Object.keys(STATES)) {
  test(`${state}: accessible in both themes, and fits when small or zoomed`, async ({ stage, page }) => {
    const picture = (kind: string) =>
      pictures && page.screenshot({ path: `${pictures}/${state.replace(/\W+/g, '-')}.${kind}.png` });
    await reach(stage, state);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme);
      await picture(colorScheme);
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`));
      expect.soft(faults, colorScheme).toEqual([]);
    }
    for (const size of [SMALLEST, ZOOMED]) {
      await page.setViewportSize(size);
      expect.soft(await overflowing(page), `${size.width} wide`).toEqual([]);
      if (await stage.primary.count()) await expect(stage.primary).toBeInViewport({ ratio: 0.9 });
    }
    await picture('zoomed');
  });
}

const HOSTILE = `<img src=x onerror=alert(1)></pre><script>alert(1)</script>&amp;${'w'.repeat(150)}`;

for (const state of [
  'question, host keys',
  'diagnose, outage',
  'host, log',
  'review',
  'run, failed step',
  'run, hosts',
  'run, log',
  'report',
]) {
  test(`${state}: a hostile host name, in logs too, stays text`, async ({ stage, page }) => {
    stage.rewrite = (message) => message.replace(/\bn2\b/g, HOSTILE);
    await reach(stage, state);
    await expect(page.locator('body')).toContainText(HOSTILE);
    await expect(page.locator('body script, img[src=x]')).toHaveCount(0);
    expect(await overflowing(page)).toEqual([]);
    if (pictures) await page.screenshot({ path: `${pictures}/${state.replace(/\W+/g, '-')}.hostile.png` });
  });
}
