// Whole recoveries through the window, on real hosts.
import type { Locator, Page } from '@playwright/test';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDrillUp } from '../electron/drill';
import { sh, succeeds } from '../electron/host';
import type { ConnectOptions } from '../shared/model';
import { expect, test, type Wizard } from './support/app';
import { expectHealthy, fingerprint, membersOf } from './support/fixtures';
import { WizardPage } from './support/wizard';

async function exportedReport({ page, exported }: Wizard, format: 'HTML' | 'JSON' | 'Markdown') {
  return readFileSync(await exported(() => new WizardPage(page).exportReport(format)), 'utf8');
}

const jsonReport = async (app: Wizard) => JSON.parse(await exportedReport(app, 'JSON'));
const skippedHosts = (report) => [
  ...new Set(report.steps.filter(({ status }) => status === 'skipped').map(({ host }) => host)),
];

/** The test's own SSH configuration then logs in, as an operator's would. It knows no host key yet. */
function configureSsh({ user, privateKey }: ConnectOptions) {
  const folder = test.info().outputPath('account/.ssh');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'config'), `User ${user}\nIdentityFile ${privateKey}\n`);
}

async function tabTo(page: Page, target: Locator) {
  await expect(target).toBeEnabled();
  for (let presses = 0; presses < 100; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press('Tab');
  }
  throw new Error(`Tab never reaches ${target}.`);
}

test('one of three is replaced by a blank host, and its clean-up shows as skipped', async ({
  startDrill,
  openDesktop,
  startWriter,
}) => {
  const { etcd, member, spares, connect } = await startDrill('one-lost');
  const app = await openDesktop(connect);
  const wizard = new WizardPage(app.page);
  await expect(wizard.cluster).toContainText('2 of 3 voters up, 2 needed');
  await expect(wizard.cluster.getByRole('button', { name: /^n3 Unreachable/ })).toBeVisible();
  await wizard.choose({ n3: 'n4' });
  await wizard.review();
  const runbook = readFileSync(await app.exported(() => wizard.button('Export as a runbook').click()), 'utf8');
  expect(runbook).toContain('n3 is gone for good, and n4 takes its place.');

  const writer = startWriter(etcd, [member(1), member(2)]);
  await wizard.start();
  await wizard.expectRecovered();
  expect((await writer.stop()).failed).toBe(0);
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
  await expect(wizard.cluster).toContainText('3 of 3 voters up');
  await expect(wizard.step('Skipped')).toContainText('n3');

  const report = await jsonReport(app);
  expect([report.outcome, skippedHosts(report)]).toEqual(['recovered', ['n3']]);
  expect(await exportedReport(app, 'HTML')).toMatch(/Skipped steps.*n3/s);

  await wizard.button('Diagnose again').click();
  await wizard.button('Export the diagnosis').waitFor();
  await expect(wizard.cluster).toContainText('3 of 3 voters up');
});

test('two of three are replaced in at most eight clicks from launch, host keys included', async ({
  startDrill,
  openDesktop,
}) => {
  const { etcd, member, spares, connect } = await startDrill('quorum-lost');
  configureSsh(connect);
  const app = await openDesktop();
  const wizard = new WizardPage(app.page);
  await app.willPick(connect.inventory!);
  await wizard.button('Open an inventory').waitFor();
  const clicks = await app.page.evaluateHandle(() => {
    const clicks = { count: 0 };
    addEventListener('pointerdown', () => clicks.count++, true);
    return clicks;
  });

  await wizard.button('Open an inventory').click();
  await wizard.button('Trust these keys').click();
  await expect(wizard.cluster).toContainText('1 of 3 voters up, 2 needed');
  await wizard.choose({ n2: 'n4', n3: 'n5' }, { confirmOff: true });
  await wizard.review();
  await wizard.start();
  await wizard.expectRecovered();
  expect(await clicks.evaluate(({ count }) => count)).toBe(8);
  await expectHealthy(etcd, [member(1), ...spares]);

  const report = await jsonReport(app);
  expect(report).toMatchObject({ outcome: 'recovered', plan: { strategy: 'rebuild' }, choices: { confirmOff: true } });
  expect(skippedHosts(report)).toEqual(['n2', 'n3']);
  expect(report.outage.to).not.toBeNull();
});

test('the same recovery works in a browser, by keyboard alone', async ({ startDrill, openBrowser }) => {
  const { etcd, member, spares, connect } = await startDrill('quorum-lost');
  configureSsh(connect);
  const { page, exported } = await openBrowser();
  const wizard = new WizardPage(page);
  const use = async (target: Locator, key = 'Enter') => {
    await tabTo(page, target);
    await page.keyboard.press(key);
  };

  await use(wizard.button('Open an inventory'));
  await expect(wizard.dialog.getByLabel('Path')).toBeFocused();
  await page.keyboard.type(`${connect.inventory}\n`);
  await use(wizard.button('Trust these keys'));
  await use(wizard.button('Choose a repair'));
  await use(wizard.goneAnswer('n2', 'n4'), 'Space');
  await use(wizard.goneAnswer('n3', 'n5'), 'Space');
  await use(wizard.confirmOff, 'Space');
  await use(wizard.button('Review the plan'));
  await expect(wizard.title).toHaveText(/^Rebuild/);
  await page.keyboard.press('Control+Enter');
  await page.keyboard.press('Enter');
  await wizard.expectRecovered();
  await expectHealthy(etcd, [member(1), ...spares]);

  await use(wizard.button('See the report'));
  await use(wizard.button('Export the report'));
  await expect(page.getByRole('menuitem', { name: 'HTML' })).toBeFocused();
  expect(readFileSync(await exported(() => page.keyboard.press('Enter')), 'utf8')).toContain(
    'The cluster was recovered.',
  );
});

test('of five, three are gone and the first survivor lags: no write of the second is lost', async ({
  startDrill,
  openDesktop,
}) => {
  const { etcd, member, spares, connect } = await startDrill('lagging-survivor', { spares: 1 });
  const app = await openDesktop(connect);
  const wizard = new WizardPage(app.page);
  await expect(wizard.cluster.getByRole('button', { name: /^n1 .* behind/ })).toBeVisible();
  await wizard.choose({ n3: 'n6', n4: null, n5: null }, { confirmOff: true });
  await expect(app.page.getByRole('rowheader')).toHaveText([
    /Survivor n2\s*Chosen/,
    /Survivor n1/,
    /^Backup/,
    /^Backup/,
  ]);
  await wizard.review();
  await wizard.start();
  await wizard.expectRecovered();
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
  const { outcome, plan } = await jsonReport(app);
  expect([outcome, plan.losesData, plan.sources[0]]).toMatchObject([
    'recovered',
    false,
    { chosen: true, place: { host: 'n2' } },
  ]);
});

test('a member alive to its peers is not replaced, and a survivor that drops out stops the run unchanged', async ({
  startDrill,
  openDesktop,
}) => {
  const { lab, etcd, member, spares, connect } = await startDrill('ssh-blocked');
  const before = await fingerprint(lab.hosts);
  const app = await openDesktop(connect);
  const wizard = new WizardPage(app.page);
  await expect(wizard.cluster.getByRole('button', { name: /^n3 Alive to peers/ })).toBeVisible();
  await wizard.button('Why no repair?').click();
  await expect(app.page.getByRole('alert')).toContainText('Nothing was changed');
  await expect(app.page.getByRole('radio')).toHaveCount(0);
  await expect(wizard.button('Review the plan')).toBeDisabled();
  expect(await fingerprint(lab.hosts)).toEqual(before);

  await member(3).powerOff();
  await wizard.button('Check again', app.page.getByRole('main')).click();
  await wizard.goneAnswer('n3', 'n4').check();
  await wizard.review();
  await member(2).block({ ports: [22] });
  const running = [member(1), member(2), spares[0]];
  const approved = await fingerprint(running);
  await wizard.start();
  await expect(wizard.title).toHaveText('The run was refused', { timeout: 120_000 });
  await expect(app.page.getByRole('main')).toContainText('Nothing was changed.');
  // The lock's two empty files stay, in memory.
  const after = Object.entries(await fingerprint(running)).map(([host, entries]) => [
    host,
    (entries as string[]).filter((entry) => !entry.startsWith('/run/requorum/')),
  ]);
  expect(Object.fromEntries(after)).toEqual(approved);
  expect(await membersOf(etcd, member(1))).toHaveLength(3);
  const report = await jsonReport(app);
  expect(report).toMatchObject({ outcome: 'refused', problem: { message: expect.stringContaining('n2') } });
  expect(report.steps.filter(({ status }) => status === 'done')).toEqual([]);
});

test('from one node, with a host added by hand: step by step, a note, a crash, and resume @long', async ({
  startDrill,
  openDesktop,
}) => {
  const { etcd, member, spares, connect } = await startDrill('one-lost');
  const first = await openDesktop();
  let wizard = new WizardPage(first.page);
  await wizard.button(/Connect to one node/).click();
  await wizard.dialog.getByLabel('Address').fill(member(1).address);
  await wizard.button('Connection options', wizard.dialog).click();
  const { user, privateKey, knownHosts, sshConfig } = connect;
  const fields = {
    'SSH user': user,
    'Private key': privateKey,
    'Known hosts': knownHosts,
    'SSH configuration': sshConfig,
  };
  for (const [name, value] of Object.entries(fields)) await wizard.dialog.getByRole('textbox', { name }).fill(value!);
  await wizard.button('Connect', wizard.dialog).click();

  await wizard.choose({});
  await wizard.button('Add another host…').click();
  await wizard.dialog.getByLabel('Name', { exact: true }).fill('n4');
  await wizard.dialog.getByLabel('Address').fill(spares[0].address);
  await wizard.button('Add and check').click();
  await first.page.getByRole('radio', { name: 'Replace it with n4' }).check();
  await wizard.review();
  await wizard.start({ stepByStep: true });
  await wizard.stepUntil(/as a learner.*Done/);
  await wizard.tab('Notes').click();
  await first.page.getByLabel('A note for the report').fill('The laptop is about to die.');
  await wizard.button('Add note').click();
  await expect(first.page.getByRole('list', { name: 'Notes' })).toContainText('about to die');
  first.app.process().kill('SIGKILL');

  const second = await openDesktop();
  wizard = new WizardPage(second.page);
  await wizard.button('Resume…').click();
  await wizard.button('Resume').click();
  await wizard.expectRecovered();
  await expectHealthy(etcd, [member(1), member(2), spares[0]]);
  expect(await exportedReport(second, 'Markdown')).toContain('The laptop is about to die.');
});

test('a stopped run is undone from the window @long', async ({ startDrill, openDesktop }) => {
  const { member, connect } = await startDrill('quorum-lost', { spares: 0 });
  const wizard = new WizardPage((await openDesktop(connect)).page);
  const etcdRuns = () => succeeds(member(1), sh`pidof etcd`);
  await wizard.choose({ n2: null, n3: null }, { confirmOff: true });
  await wizard.review();
  await wizard.start({ stepByStep: true });
  await wizard.stepUntil(/Stop etcd.*Done/);
  await wizard.button('Stop here').click();
  await wizard.button('Undo…').click();
  expect(await etcdRuns()).toBe(false);
  await wizard.button('Undo the run').click();
  await expect(wizard.title).toHaveText('The changes were undone');
  await expect.poll(etcdRuns).toBe(true);
});

test('a snapshot on this machine is restored once the cluster is named @long', async ({ startDrill, openDesktop }) => {
  const { etcd, member, connect } = await startDrill('healthy');
  await etcd.etcdctl(member(1), ['snapshot', 'save', '/root/before.db']);
  const file = test.info().outputPath('before.db');
  copyFileSync(join(member(1).root, 'root/before.db'), file);
  await etcd.etcdctl(member(1), ['del', '--prefix', '/drill/']);

  const app = await openDesktop(connect);
  const wizard = new WizardPage(app.page);
  await wizard.button('Other choices').click();
  await wizard.button(/^Restore a snapshot/).click();
  await app.willPick(file);
  await wizard.button(/^Browse/).click();
  await wizard.button('Use this snapshot').click();
  await app.page.getByRole('checkbox', { name: 'I accept' }).check();
  await wizard.review();
  await wizard.start({ typedName: 'drill' });
  await wizard.expectRecovered();
  await expectHealthy(etcd, etcd.members);
  expect((await jsonReport(app)).choices).toMatchObject({ snapshot: { host: null, path: file }, acceptDataLoss: true });
});

test('a drill is started from the window, and repaired in it @long', async ({ openDesktop }) => {
  const { page, app } = await openDesktop();
  const wizard = new WizardPage(page);
  await page.getByRole('button', { name: /Start a drill/ }).click();
  await page.getByText('member-down', { exact: true }).click();
  await wizard.button('Start the drill').click();
  await wizard.review();
  await wizard.start();
  await wizard.expectRecovered();
  await app.close();
  await expect.poll(isDrillUp).toBe(false);
});
