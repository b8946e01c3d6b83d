// A second thing goes wrong, and the operator has only the window.
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectFlags } from '../electron/drill/scenario';
import { sh } from '../electron/host';
import { expect, test } from './support/app';
import { expectHealthy, keysOn } from './support/fixtures';
import { breakOff } from './support/steer';
import { WizardPage } from './support/wizard';

const BOTH = {
  gone: [
    { host: 'n2', replacement: 'n4' },
    { host: 'n3', replacement: 'n5' },
  ],
  confirmOff: true,
};
const SNAPSHOT = { host: 'n1', path: '/root/snapshot.db' };
const RESTORE = { gone: [], snapshot: SNAPSHOT, acceptDataLoss: true };
const UNFINISHED = 'A run on drill did not finish';
/** For what follows a look at hosts that do not answer. */
const PATIENT = { timeout: 120_000 };

async function finish(wizard: WizardPage, { lab, etcd }, hosts: string[], { typedName = '', keys = etcd.keys } = {}) {
  await wizard.review();
  await wizard.start({ typedName });
  await wizard.expectRecovered();
  await expectHealthy(
    etcd,
    hosts.map((name) => lab.host(name)),
    keys,
  );
}

async function saveThenWrite({ etcd, member }) {
  await etcd.etcdctl(member(1), ['snapshot', 'save', SNAPSHOT.path]);
  const saved = new Map(etcd.keys);
  await etcd.write(10);
  return saved;
}

async function rebuildUntil(wizard: WizardPage, row: RegExp) {
  await wizard.choose({ n2: 'n4', n3: 'n5' }, { confirmOff: true });
  await wizard.review();
  await wizard.start({ stepByStep: true });
  await wizard.stepUntil(row);
}

test('a rebuild that stopped at one voter is finished with no journal, and its replacements can be changed', async ({
  startDrill,
  openDesktop,
}) => {
  const drill = await startDrill('quorum-lost', { spares: 3 });
  await breakOff(drill, BOTH, 'etcd/join/n4/add');
  const wizard = new WizardPage((await openDesktop(drill.connect)).page);
  await expect(wizard.title).toHaveText(UNFINISHED, PATIENT);
  await wizard.choose({});
  await expect(wizard.goneAnswer('n2', 'n4')).toBeChecked();
  await expect(wizard.goneAnswer('n3', 'n5')).toBeChecked();
  await wizard.goneAnswer('n3', 'n6').check();
  await expect(wizard.primary).toBeEnabled();
  await expect(wizard.goneAnswer('n3', 'n6')).toBeChecked();
  await finish(wizard, drill, ['n1', 'n4', 'n6']);
});

test('a learner that dies leads to a new plan, on the spare that was prepared already @long', async ({
  startDrill,
  openDesktop,
}) => {
  const drill = await startDrill('quorum-lost');
  const wizard = new WizardPage((await openDesktop(drill.connect)).page);
  await rebuildUntil(wizard, /n4.*as a learner.*Done/);
  await drill.lab.host('n4').powerOff();
  await wizard.button('Run the rest').click();
  await expect(wizard.primary).toHaveText('Make a new plan', PATIENT);
  await expect(wizard.button('Retry')).toBeHidden();
  expect(await drill.lab.host('n5').run(sh`ls /usr/local/bin`)).toContain('etcd');
  await wizard.primary.click();
  await wizard.choose({ n2: null });
  await expect(wizard.goneAnswer('n3', 'n5')).toBeChecked();
  await finish(wizard, drill, ['n1', 'n5']);
});

test('a voter that dies shows as a lost quorum, and the run is undone without it @long', async ({
  startDrill,
  openDesktop,
}) => {
  const { lab, etcd, member, connect } = await startDrill('quorum-lost');
  const { page } = await openDesktop(connect);
  const wizard = new WizardPage(page);
  await rebuildUntil(wizard, /Promote n4.*Done/);
  await expect(wizard.cluster).toContainText('2 of 2 voters up', PATIENT);
  await lab.host('n4').powerOff();
  await expect(wizard.cluster).toContainText('Quorum lost', PATIENT);
  await wizard.button('Run the rest').click();
  await expect(wizard.moves).toHaveText(['Make a new plan', 'Undo without n4'], PATIENT);
  await expect(wizard.primary).toHaveText('Make a new plan');
  await expect(page.getByRole('alert').locator('strong')).toContainText('n4');

  await wizard.button('Undo without n4…').click();
  for (const name of ['is gone', 'powered off or isolated', 'I accept']) {
    await expect(wizard.button('Undo the run')).toBeDisabled();
    await wizard.dialog.getByRole('checkbox', { name }).check();
  }
  await wizard.button('Undo the run').click();
  await expect(wizard.title).toHaveText('The changes were undone', PATIENT);
  await expect(wizard.cluster).toContainText('Quorum lost');
  await expect(page.getByRole('main')).toContainText('Keep n4 off');
  await Promise.all([member(2).powerOn(), member(3).powerOn()]);
  await etcd.gateway.caughtUp(etcd.members);
  await expectHealthy(etcd, etcd.members);
});

test('a resume that lacks a host is refused, and the new plan starts the others on their own data @long', async ({
  startDrill,
  openDesktop,
  home,
}) => {
  const drill = await startDrill('healthy');
  await saveThenWrite(drill);
  await breakOff(drill, RESTORE, 'etcd/swap', home);
  await drill.member(3).powerOff();
  const { page } = await openDesktop();
  const wizard = new WizardPage(page);
  await wizard.button('Resume…').click();
  await wizard.button('Resume').click();
  await expect(wizard.moves).toHaveText(['Make a new plan', 'Undo without n3'], PATIENT);
  await expect(page.getByRole('alert')).toHaveCount(1);
  await wizard.primary.click();
  await wizard.choose({ n3: null });
  await expect(page.getByRole('radio', { name: 'own data' })).toBeChecked();
  await finish(wizard, drill, ['n1', 'n2']);
});

test('a damaged journal stays in Past runs, and leads to a plan that finishes its restore @long', async ({
  startDrill,
  openDesktop,
  home,
}) => {
  const drill = await startDrill('healthy');
  const keys = await saveThenWrite(drill);
  const { run } = await breakOff(drill, RESTORE, 'etcd/swap', home);
  const file = join(home, 'runs', `${run}.jsonl`);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"type":"step-ended"', '"type:'));
  const { page } = await openDesktop();
  const wizard = new WizardPage(page);
  await wizard.button('Past runs').click();
  await expect(page.getByRole('main')).toContainText(/Journal damaged.*is damaged/);
  await wizard.button('Make a new plan').click();
  await expect(wizard.title).toHaveText(UNFINISHED, PATIENT);
  rmSync(file);
  await wizard.choose({});
  await page.getByRole('radio', { name: 'Finish the restore' }).check();
  await page.getByRole('checkbox', { name: 'I accept' }).check();
  await finish(wizard, drill, ['n1', 'n2', 'n3'], { typedName: 'drill', keys });
  expect((await keysOn(drill.etcd, drill.member(3))).size).toBe(keys.size);
});

test("a colleague's restore that serves already is taken back @long", async ({ startDrill, openDesktop }) => {
  const drill = await startDrill('healthy');
  await saveThenWrite(drill);
  await breakOff(drill, RESTORE, 'etcd/join/n2/configure');
  const { page } = await openDesktop(drill.connect);
  const wizard = new WizardPage(page);
  await wizard.choose({});
  await page.getByRole('radio', { name: 'Go back to the old data on n2' }).check();
  await page.getByRole('checkbox', { name: 'I accept' }).check();
  await finish(wizard, drill, ['n1', 'n2', 'n3'], { typedName: 'drill' });
});

test('a killed run leads when the app opens on its cluster, though every member serves @long', async ({
  startDrill,
  openDesktop,
  openBrowser,
}) => {
  const { etcd, connect } = await startDrill('member-hung');
  const first = await openDesktop(connect);
  let wizard = new WizardPage(first.page);
  await expect(wizard.cluster.getByRole('button', { name: /^n3 Hung/ })).toBeVisible(PATIENT);
  await wizard.review();
  await wizard.start({ stepByStep: true });
  await wizard.stepUntil(/Restart etcd.*Done/);
  first.app.process().kill('SIGKILL');
  await once(first.app.process(), 'exit');
  await etcd.gateway.caughtUp(etcd.members);

  for (const open of [() => openBrowser(...connectFlags(connect)), () => openDesktop(connect)]) {
    wizard = new WizardPage((await open()).page);
    await expect(wizard.title).toHaveText(UNFINISHED, PATIENT);
    await expect(wizard.page.getByRole('main')).not.toContainText(/nothing to repair|nothing is wrong/i);
    await expect(wizard.primary).toHaveText('Resume…');
  }
  await wizard.primary.click();
  await wizard.button('Resume').click();
  await wizard.expectRecovered();
  await expectHealthy(etcd, etcd.members);
});

test('after an undone rebuild, nothing says that the cluster is recovered @long', async ({
  startDrill,
  openDesktop,
}) => {
  const drill = await startDrill('quorum-lost', { spares: 0 });
  const desktop = await openDesktop(drill.connect);
  const wizard = new WizardPage(desktop.page);
  const body = desktop.page.locator('body');
  const told = await desktop.notifications();
  await wizard.choose({ n2: null, n3: null }, { confirmOff: true });
  // Not with `finish`: its check writes a key, which an undo refuses to drop.
  await wizard.review();
  await wizard.start();
  await wizard.expectRecovered();
  await wizard.button('Undo…').click();
  await wizard.button('Undo the run').click();
  await expect(wizard.title).toHaveText('The changes were undone', PATIENT);
  await expect(wizard.cluster).toContainText(/Seen at .* UTC.*Quorum lost/);
  await expect(wizard.primary).toHaveText('Make a new plan');
  expect((await told()).at(-1)).toBe('The changes were undone. Quorum lost.');
  for (const next of [wizard.button('See the report'), wizard.button('Past runs'), wizard.button('Back')]) {
    await expect(body).toContainText('Undone');
    await expect(body).not.toContainText(/Quorum held|Recovered/);
    await next.click();
  }
});

test('one member grows to three, and is then swapped for a spare @long', async ({ startDrill, openDesktop }) => {
  const drill = await startDrill('healthy', { members: 1, spares: 3 });
  const { page } = await openDesktop(drill.connect);
  const wizard = new WizardPage(page);
  const change = async (...names: string[]) => {
    await wizard.button('Add or retire members').click();
    for (const name of names) await page.getByRole('checkbox', { name }).check();
  };
  await change('Add n2', 'Add n3');
  await finish(wizard, drill, ['n1', 'n2', 'n3']);
  await wizard.stage('Diagnose').click();

  await change('Retire n1', 'Add n4');
  await wizard.review();
  await expect(page.getByRole('region', { name: 'Before and after' })).toContainText(/n4 Added.*n1 Retired/);
  await wizard.button('Change').click();
  await finish(wizard, drill, ['n2', 'n3', 'n4']);
  await wizard.button('See the report').click();
  await expect(page.getByRole('region', { name: 'Choices' })).toContainText('n1 retires, and n4 takes its place.');
});
