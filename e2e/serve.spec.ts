import { execFileSync } from 'node:child_process';
import { isDrillUp } from '../electron/drill';
import { expect, test, WIZARD_URL } from './support/app';
import { electronFolder } from './support/electron-runtime';
import { WizardPage } from './support/wizard';

test('with no display, a drill is served to a browser, outlives the page and the terminal, and goes at exit', async ({
  start,
  page,
  requorum,
}) => {
  const command = start(['--drill', 'member-down'], { env: { DISPLAY: '', WAYLAND_DISPLAY: '' } });
  const url = await command.printed(WIZARD_URL);
  expect(command.output()).toContain('There is no display.');
  const wizard = new WizardPage(page);

  await page.goto(url.replace(/#.*/, ''));
  await expect(page.getByText('This page is not connected to Requorum.')).toBeVisible();
  await page.goto(url);
  await wizard.review();
  expect(page.url(), 'the token leaves the address bar').not.toContain('token');

  await wizard.button('Back').click();
  const printed = page.waitForResponse(/\/print\//);
  await wizard.button('Export the diagnosis').click();
  await page.getByRole('menuitem', { name: 'PDF' }).click();
  expect(await (await printed).text()).toContain('n3');

  await wizard.review();
  await wizard.start({ stepByStep: true });
  await expect(wizard.button('Stop here')).toBeVisible();
  command.child.kill('SIGHUP');
  await page.reload();
  await wizard.button('Run the rest').click();
  await expect(wizard.title).toHaveText('The cluster is recovered');

  expect(await command.exited).toBe(0);
  await expect(page.getByText('Requorum has ended.')).toBeVisible();
  expect(isDrillUp()).toBe(false);
  expect((await requorum(['report', '--json'])).json().outcome).toBe('recovered');
});

test('root gets no window without asking for it, and Ctrl+C ends the server', async ({ start }) => {
  const command = start([], { env: { ELECTRON_OVERRIDE_DIST_PATH: electronFolder() } });
  const { port } = new URL(await command.printed(WIZARD_URL));
  expect(command.output()).toContain("Chromium's sandbox cannot run as root.");
  const listening = execFileSync('ss', ['-Hltn', `sport = ${port}`], { encoding: 'utf8' });
  expect(listening.match(/\S+:\d+/g)).toEqual([`127.0.0.1:${port}`]);
  command.child.kill('SIGINT');
  expect(await command.exited).toBe(0);
});

test('a window that cannot start gives way to the browser', async ({ start }) => {
  const command = start(['--no-sandbox'], {
    env: { ELECTRON_OVERRIDE_DIST_PATH: electronFolder(), DISPLAY: 'unix/:999999' },
  });
  await command.printed(WIZARD_URL);
  expect(command.output()).toContain('The window ended with');
});
