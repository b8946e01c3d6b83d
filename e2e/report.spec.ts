import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from '@playwright/test';
import { foldJournal } from '../shared/journal/fold';
import { renderDiagnosis, renderReport } from '../shared/report';
import { lostQuorum, lostQuorumJournal } from '../shared/testing/lost-quorum';

const journal = lostQuorumJournal();
const atPause = journal.slice(0, journal.findIndex(({ type }) => type === 'paused') + 1);
const PAGES = {
  'a finished run': renderReport(foldJournal(journal), 'html'),
  'a paused run': renderReport(foldJournal(atPause), 'html'),
  'a diagnosis': renderDiagnosis(lostQuorum.assessment, 'html'),
};

for (const [name, html] of Object.entries(PAGES)) {
  test(`the report of ${name} stands alone, is accessible in both themes and fits a narrow window`, async ({
    page,
  }) => {
    const file = test.info().outputPath('report.html');
    writeFileSync(file, html);
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    await expect(page.getByRole('heading', { level: 1 })).toContainText('prod-eu');

    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
    }
    await page.setViewportSize({ width: 512, height: 700 });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(512);
    expect(requests).toEqual([pathToFileURL(file).href]);
    await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow('Content Security Policy');
  });
}
