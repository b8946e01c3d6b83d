import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test, type Desktop } from './support/app';
import { electronFolder, ROOT } from './support/electron-runtime';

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
  await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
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
