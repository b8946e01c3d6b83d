import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { isDrillUp } from '../electron/drill';
import { expect, test, type Desktop } from './support/app';
import { electronFolder, ROOT } from './support/electron-runtime';
import { expectHealthy, membersOf } from './support/fixtures';
import { WizardPage } from './support/wizard';

const pageUrl = ({ app }: Desktop) =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().map((window) => window.webContents.getURL()));

test('the page has no Node, runs no injected code and reaches nothing', async ({ openDesktop }) => {
  let connections = 0;
  const server = createServer((_request, response) => response.end()).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const outside = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const desktop = await openDesktop();
  const { app, page } = desktop;
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  await page.reload();
  await expect(new WizardPage(page).button('Open an inventory')).toBeVisible();
  expect(complaints, 'the wizard itself keeps to its policy').toEqual([]);

  await test.step('no Node', async () => {
    const globals = await page.evaluate(() =>
      ['require', 'process', 'Buffer', 'module'].filter((name) => name in window),
    );
    expect(globals).toEqual([]);
    expect(await page.evaluate(() => Object.keys(window.requorum))).toEqual(['post', 'listen', 'pathOf']);
    const preferences = await app.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
    );
    expect(preferences).toMatchObject({
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      webviewTag: false,
    });
  });

  await test.step('no injected script or style', async () => {
    const refused = await page.evaluate(
      () =>
        new Promise((resolve) => {
          const seen: string[] = [];
          addEventListener(
            'securitypolicyviolation',
            (event) => seen.push(event.effectiveDirective) === 4 && resolve(seen.sort()),
          );
          document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
          document.body.insertAdjacentHTML(
            'beforeend',
            '<img src="data:," onerror="window.ran = true"><style>* { display: none }</style>',
          );
          setTimeout('window.ran = true');
        }),
    );
    expect(refused).toEqual(['script-src', 'script-src-attr', 'script-src-elem', 'style-src-elem']);
    expect(await page.evaluate(() => 'ran' in window)).toBe(false);
  });

  await test.step('no permissions', async () => {
    expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');
    await expect(page.evaluate(() => navigator.clipboard.readText())).rejects.toThrow(/denied/);
    await page.evaluate(() => navigator.clipboard.writeText('etcdctl member list'));
    expect(await app.evaluate(({ clipboard }) => clipboard.readText())).toBe('etcdctl member list');
  });

  await test.step('no network, files, windows or navigation', async () => {
    for (const url of [outside, `file://${ROOT}/package.json`]) {
      await expect(page.evaluate((url) => fetch(url, { mode: 'no-cors' }), url)).rejects.toThrow('Failed to fetch');
      // The session refuses too, should the page's policy ever fail.
      const load = app.evaluate(({ BrowserWindow }, url) => {
        const window = new BrowserWindow({ show: false });
        return window.loadURL(url).finally(() => window.destroy());
      }, url);
      await expect(load).rejects.toThrow('ERR_BLOCKED_BY_CLIENT');
    }
    expect(await page.evaluate((url) => window.open(url), outside)).toBeNull();
    const attempt = await app.evaluateHandle(({ BrowserWindow }) => ({
      prevented: new Promise((resolve) =>
        BrowserWindow.getAllWindows()[0].webContents.once('will-navigate', (event) => resolve(event.defaultPrevented)),
      ),
    }));
    await page.evaluate((url) => void (location.href = url), outside);
    expect(await attempt.evaluate(({ prevented }) => prevented)).toBe(true);
    expect(await pageUrl(desktop)).toEqual(['app://requorum/']);
    expect(connections).toBe(0);
  });

  await test.step('no API for another window, even with the same page and preload', async () => {
    const heard = await app.evaluate(
      async ({ BrowserWindow, ipcMain }, preload) => {
        const [wizard] = BrowserWindow.getAllWindows();
        const stranger = new BrowserWindow({ show: false, webPreferences: { preload, sandbox: true } });
        const sent: unknown[] = [];
        for (const { webContents } of [wizard, stranger]) webContents.send = (...message) => void sent.push(message);
        await stranger.loadURL('app://requorum/');
        const arrived = new Promise((resolve) => ipcMain.once('requorum:message', resolve));
        await stranger.webContents.executeJavaScript(`requorum.post('{"t":"q","i":"1","m":"recentClusters","a":[]}')`);
        await arrived;
        await new Promise(setImmediate);
        return sent;
      },
      join(ROOT, 'dist/preload.cjs'),
    );
    expect(heard).toEqual([]);
  });
});

test('a window keeps its habits: one instance, its size, recent clusters and dropped files', async ({
  openDesktop,
  start,
}, info) => {
  const inventory = info.outputPath('prod/hosts.ini');
  mkdirSync(dirname(inventory));
  // Nothing listens there.
  writeFileSync(inventory, '[etcd]\nlone ansible_host=127.0.0.1 ansible_port=1\n');
  const first = await openDesktop();
  await expect(new WizardPage(first.page).button('Open an inventory')).toBeVisible();

  const second = start(['-i', inventory, '--no-sandbox'], { env: { ELECTRON_OVERRIDE_DIST_PATH: electronFolder() } });
  expect(await second.exited).toBe(0);
  expect(second.output()).toContain('open already');
  await expect(new WizardPage(first.page).cluster).toContainText('lone');

  await first.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setSize(1100, 720));
  await first.app.close();

  const { app, page, menu, willPick } = await openDesktop();
  const wizard = new WizardPage(page);
  expect(await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getSize())).toEqual([1100, 720]);
  await expect(page.getByText(inventory)).toBeVisible();

  const input = await page.context().newCDPSession(page);
  const { x, y } = (await wizard.button('Open an inventory').boundingBox())!;
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await input.send('Input.dispatchDragEvent', {
      type,
      x,
      y,
      data: { items: [], files: [inventory], dragOperationsMask: 1 },
    });
  }
  await expect(wizard.cluster).toContainText('lone');

  await menu('new-recovery');
  await expect(wizard.button('Open an inventory')).toBeVisible();
  await willPick(inventory);
  await menu('open-inventory');
  await expect(wizard.cluster).toContainText('lone');
});

test('a run keeps the machine awake, outlives its page, asks before closing and resumes after it', async ({
  startDrill,
  openDesktop,
}) => {
  const { lab, etcd, connect } = await startDrill('member-wiped');
  const isAwake = ({ app }: Desktop) =>
    app.evaluate(({ powerSaveBlocker }) => [0, 1].some((id) => powerSaveBlocker.isStarted(id)));
  const closeAnswering = ({ app }: Desktop, button: string) =>
    app.evaluate(
      ({ BrowserWindow, dialog }, button) =>
        new Promise((asked) => {
          const showMessageBox = async (
            _window: unknown,
            { message, buttons }: { message: string; buttons: string[] },
          ) => {
            asked(message);
            await new Promise(setImmediate);
            return { response: buttons.indexOf(button) };
          };
          Object.assign(dialog, { showMessageBox });
          BrowserWindow.getAllWindows()[0].close();
        }),
      button,
    );

  const first = await openDesktop(connect);
  let wizard = new WizardPage(first.page);
  await wizard.review();
  expect(await isAwake(first)).toBe(false);
  await wizard.start({ stepByStep: true });
  await expect(wizard.button('Stop here')).toBeVisible();
  expect(await isAwake(first)).toBe(true);

  expect(await closeAnswering(first, 'Keep Running')).toBe('A recovery is running.');
  await first.page.reload();
  await expect(wizard.button('Stop here')).toBeVisible();
  // Far enough for the run to have changed something.
  while ((await membersOf(etcd, lab.hosts[0])).length === 3) {
    await wizard.button('Run this step').click();
    await expect(wizard.button('Stop here')).toBeVisible();
  }
  const exited = once(first.app.process(), 'exit');
  await closeAnswering(first, 'Stop After This Step and Quit');
  expect(await exited).toEqual([0, null]);

  const second = await openDesktop();
  const told = await second.notifications();
  wizard = new WizardPage(second.page);
  await wizard.button('Resume…').click();
  await wizard.button(/^Resume/, wizard.dialog).click();
  await expect(wizard.title).toHaveText('The cluster is recovered');
  await expectHealthy(etcd, lab.hosts);
  expect(await told()).toEqual(['The cluster is recovered.']);
  expect(await isAwake(second)).toBe(false);

  const pdf = readFileSync(await second.exported(() => wizard.exportReport('PDF')), 'latin1');
  expect(pdf).toMatch(/^%PDF-[^]*\/Type \/Page\b[^]*%%EOF/);
});

test('a drill started in the window goes when the window does @long', async ({ openDesktop }) => {
  const { app, page, menu } = await openDesktop();
  const wizard = new WizardPage(page);
  await expect(wizard.button('Open an inventory')).toBeVisible();
  await menu('start-drill');
  await page.getByRole('radio', { name: 'member-down' }).check();
  await wizard.button('Start the drill').click();
  await expect(wizard.button('Review the plan')).toBeVisible({ timeout: 200_000 });
  expect(isDrillUp()).toBe(true);
  await app.close();
  expect(isDrillUp()).toBe(false);
});
