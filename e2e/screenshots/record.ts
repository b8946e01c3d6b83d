// Recovers a drill cluster in the real window, and keeps the pictures and the journal.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '../support/app';
import { ROOT } from '../support/electron-runtime';
import { expectHealthy } from '../support/fixtures';
import { WizardPage } from '../support/wizard';

test('screenshots and the sample run', async ({ startDrill, openDesktop, home }) => {
  const hosts = { members: ['cp-1', 'cp-2', 'cp-3'], spares: ['cp-4', 'cp-5'] };
  const { lab, etcd, member, spares, connect } = await startDrill('quorum-lost', hosts);
  const { page, menu } = await openDesktop(connect);
  const wizard = new WizardPage(page);
  const take = async (name: string) => {
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(ROOT, 'assets/screenshots', `${name}.png`), animations: 'disabled' });
  };
  await page.setViewportSize({ width: 1280, height: 840 });
  await page.emulateMedia({ colorScheme: 'light' });

  await wizard.button('Choose a repair').waitFor();
  await take('diagnose');
  await wizard.choose({ 'cp-2': 'cp-4', 'cp-3': 'cp-5' }, { confirmOff: true });
  await expect(wizard.primary).toBeEnabled();
  await take('choose');
  await wizard.review();
  await take('review');
  await page.emulateMedia({ colorScheme: 'dark' });
  await wizard.start();
  await page.mouse.move(0, 0);
  await wizard.cluster.getByText('Quorum held').waitFor();
  await take('run');
  await wizard.expectRecovered();
  await expectHealthy(etcd, [member(1), ...spares]);

  const runs = join(home, 'runs');
  const sample = readFileSync(
    join(
      runs,
      readdirSync(runs).find((name) => name.endsWith('.jsonl'))!,
    ),
    'utf8',
  )
    .replaceAll(lab.folder, '/srv/drill')
    .replaceAll(home, '/srv/requorum')
    .replaceAll(`@${hostname()}`, '@drill');
  for (const trace of [ROOT, lab.name, hostname()]) expect(sample).not.toContain(trace);
  for (const folder of ['assets', 'dist']) writeFileSync(join(ROOT, folder, 'sample-run.jsonl'), sample);

  // The report names the operator's machine, so it is the sample's that is shown.
  await page.emulateMedia({ colorScheme: 'light' });
  await menu('sample-run');
  await page.getByText('Sample run').waitFor();
  await wizard.button('See the report').click();
  await take('report');
  await menu('new-recovery');
  await page.getByRole('button', { name: 'Forget' }).click();
  await expect(page.getByText('Recent clusters')).toBeHidden();
  await take('connect');
});
