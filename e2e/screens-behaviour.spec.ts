// What the page asks of the privileged side, and when it must not ask.
import type { Plan } from '../shared/model';
import { healthy, journal, journalUntil, outage, planRebuild, withWorkers, workerSteps } from './screens/incidents';
import { LARGE } from './screens/large';
import { expect, test } from './screens/stage';
import { chosen, reach, restoreChosen, restoring } from './screens/states';

test('nothing is answered for the operator, except a host marked broken', async ({ stage, page }) => {
  const marked = structuredClone(outage);
  marked.inventory.hosts[0].markedBroken = true;
  await stage.diagnosed(marked, planRebuild);
  await stage.choose({});
  await expect(page.getByText('2 questions left')).toBeVisible();
  expect(stage.argumentsOf('plan').at(-1)).toEqual([{ gone: [{ host: 'n1', replacement: 'n4' }] }]);
  await expect(stage.goneAnswer('n3', 'n4')).toBeDisabled();
  await expect(stage.primary).toBeDisabled();
});

test('the plan that is started is the one for the last answer, however slow planning is', async ({ stage }) => {
  await chosen(stage);
  await expect(stage.primary).toBeEnabled();
  const held: (() => void)[] = [];
  stage.api.plan = async (choices): Promise<Plan> => {
    await new Promise<void>((resolve) => held.push(resolve));
    return { ...(await planRebuild(choices)), id: choices.gone.map(({ replacement }) => replacement ?? 'none').join() };
  };
  await stage.goneAnswer('n1', null).check();
  await stage.goneAnswer('n3', null).check();
  for (const turn of [0, 1]) {
    await expect.poll(() => held.length).toBe(turn + 1);
    await expect(stage.primary).toBeDisabled();
    held[turn]();
  }
  await stage.review();
  await stage.start({ stepByStep: true });
  await expect.poll(() => stage.argumentsOf('recover')).toEqual([['none,none', { stepByStep: true }]]);
});

test('a double click on Choose does not start the run', async ({ stage }) => {
  await chosen(stage);
  await stage.button('Review the plan').dblclick({ delay: 50 });
  await expect(stage.title).toHaveText('Rebuild from n2');
  await stage.button('Export as a runbook').click();
  await expect.poll(() => stage.argumentsOf('exportDocument')).toHaveLength(1);
  expect(stage.argumentsOf('recover')).toEqual([]);
});

test('a plan that loses data starts only once the name is typed', async ({ stage, page }) => {
  await restoreChosen(stage);
  await stage.review();
  await stage.start({ typedName: 'prod' });
  await expect(stage.button('Restore the snapshot', stage.dialog)).toBeDisabled();
  expect(stage.argumentsOf('recover')).toEqual([]);
  await page.keyboard.type('-eu\n');
  await expect.poll(() => stage.argumentsOf('recover')).toHaveLength(1);
});

test('every path says which machine it is on', async ({ stage, page }) => {
  await restoring(stage);
  await page.getByRole('textbox', { name: 'Path on this machine' }).fill('/backups/etcd.db');
  await stage.button('Use this snapshot').click();
  await expect(page.getByText('local:/backups/etcd.db')).toBeVisible();
  await stage.button(/Use another kubeconfig/).click();
  await page.getByLabel('The kubeconfig is on').selectOption('n2');
  await page.getByLabel('Path on n2').fill('/root/admin.conf');
  await page.keyboard.press('Enter');
  await page.getByLabel('Context').fill('admin@prod');
  await page.keyboard.press('Enter');
  await expect
    .poll(() => stage.argumentsOf('plan').at(-1))
    .toEqual([
      {
        gone: [],
        snapshot: { host: null, path: '/backups/etcd.db' },
        kubeconfig: { host: 'n2', path: '/root/admin.conf' },
        context: 'admin@prod',
      },
    ]);
});

test('a failed step opens itself, survives a reload, and can be retried but not skipped', async ({ stage, page }) => {
  await stage.running(journalUntil('paused'));
  await page.reload();
  await expect(stage.step('Join n5')).toHaveAttribute('aria-expanded', 'true');
  await expect(stage.button('Skip…')).toBeHidden();
  await stage.button('Retry').click();
  await stage.button('Stop here').click();
  await expect
    .poll(() => stage.argumentsOf('command'))
    .toEqual([[{ kind: 'continue', stepByStep: false, step: expect.any(String) }], [{ kind: 'stop' }]]);
});

test('a new plan at a failed step waits for the run to stop, and then looks at the hosts', async ({ stage }) => {
  await reach(stage, 'run, a voter died');
  stage.api.reconnect = async () => {};
  await expect(stage.moves).toHaveText(['Make a new plan', 'Undo without n4']);
  await expect(stage.page.getByRole('alert')).not.toContainText('requorum resume');
  await stage.primary.click();
  await expect.poll(() => stage.argumentsOf('command')).toEqual([[{ kind: 'stop' }]]);
  expect(stage.argumentsOf('reconnect')).toEqual([]);
  stage.feed.update({ activity: null });
  await expect
    .poll(() => stage.calls.map(({ name }) => name))
    .toEqual(expect.arrayContaining(['reconnect', 'diagnose']));
});

test("an undo without a host needs the operator's word on each term", async ({ stage }) => {
  await reach(stage, 'run, undo without a host');
  for (const term of await stage.dialog.getByRole('checkbox').all()) {
    await expect(stage.button('Undo the run')).toBeDisabled();
    await term.check();
  }
  await stage.button('Undo the run').click();
  await expect.poll(() => stage.argumentsOf('command')).toHaveLength(1);
  stage.feed.update({ activity: null });
  await expect
    .poll(() => stage.argumentsOf('undo'))
    .toEqual([[expect.any(String), { gone: ['n4'], confirmOff: true, acceptDataLoss: true }]]);
});

test('an inherited replacement is filled in, and stays changeable once changed', async ({ stage }) => {
  await reach(stage, 'choose, earlier run');
  await expect(stage.goneAnswer('n2', 'n4')).toBeChecked();
  await stage.goneAnswer('n2', 'n5').check();
  await expect(stage.primary).toBeEnabled();
  await stage.button('Take the answer back').click();
  await expect(stage.goneAnswer('n2', 'n4')).toBeChecked();
  await expect.poll(() => stage.argumentsOf('plan').map(([{ gone }]) => gone.length)).toEqual([0, 1, 0]);
});

test('a step that fails late in a long plan comes into view, with the end of its log', async ({ stage, page }) => {
  const [created, started] = journalUntil('pass-started');
  const steps = workerSteps(withWorkers(healthy, 60));
  const about = { at: started.at, step: steps[58].id };
  await stage.running([
    { ...created, plan: { ...created.plan, steps } },
    started,
    { ...about, type: 'step-started' },
    { ...about, type: 'log', host: null, kind: 'output', text: `${'starting\n'.repeat(5)}no space left` },
    { ...about, type: 'step-ended', result: 'failed', reason: 'It did not start.', advice: null },
    { ...about, type: 'paused', why: 'failed' },
  ]);
  await expect(page.getByText('no space left')).toBeInViewport();
});

test('the report follows a run that goes on', async ({ stage, page }) => {
  await reach(stage, 'report, mid-run');
  await expect(page.getByRole('heading', { name: 'Steps not completed' })).toBeVisible();
  stage.play(journal.slice(journalUntil('paused').length));
  await expect(page.getByText('Opened port 2380')).toBeVisible();
  await expect(page.getByRole('heading', { name: 'Steps not completed' })).toBeHidden();
});

test('a skip needs a reason', async ({ stage, page }) => {
  await reach(stage, 'run, skip');
  await expect(stage.button('Skip the step')).toBeDisabled();
  await page.keyboard.type('The host was scrapped.\n');
  await expect
    .poll(() => stage.argumentsOf('command'))
    .toEqual([[{ kind: 'skip', step: 'etcd/fence/n1', reason: 'The host was scrapped.' }]]);
});

test('Escape declines a question', async ({ stage, page }) => {
  await reach(stage, 'question, host keys');
  await stage.dialog.waitFor();
  await page.keyboard.press('Escape');
  await expect.poll(() => stage.argumentsOf('answer')).toEqual([[1, null]]);
});

for (const [name, prepare] of Object.entries(LARGE)) {
  test(`${name} can be reached and searched on a page that stays small @long`, async ({ stage, page }) => {
    for (const [move, perform] of Object.entries(await prepare(stage))) {
      await perform();
      expect(await page.locator('*').count(), move).toBeLessThan(10_000);
    }
  });
}
