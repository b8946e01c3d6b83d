import { chromium, type Page } from '@playwright/test';
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connectFlags } from '../electron/drill';
import { test as base, expect, WIZARD_URL } from './support/app';
import { startMirror } from './support/electron-mirror';
import { ROOT } from './support/electron-runtime';
import { expectHealthy } from './support/fixtures';
import { WizardPage } from './support/wizard';

const DEVTOOLS_URL = /ws:\/\/127\S+(?=\n)/;
/** Where npm's settings and cache are. Each test gets another. */
const { HOME } = process.env;

const test = base.extend<{ outside: string }>({
  /** A folder that is not under the checkout, and so finds none of its node_modules. */
  // eslint-disable-next-line no-empty-pattern
  outside: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'requorum-install-'));
    await use(folder);
    rmSync(folder, { recursive: true });
  },
});

/** Runs a program as from the operator's own shell: without the settings that `npm run` passes down. */
async function run(program: string, args: string[], cwd: string, env = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(cache|registry)$)/.test(name));
  const { stdout, stderr } = await promisify(execFile)(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), HOME, ...env },
  });
  return stdout + stderr;
}

/** Specs have no network, so packages come from npm's cache, in the versions that the lock file put there. */
async function install(source: string, outside: string, env: object) {
  const project = join(outside, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  cpSync(join(ROOT, 'package-lock.json'), join(project, 'package-lock.json'));
  const output = await run('npm', ['install', '--offline', '--no-audit', '--foreground-scripts', source], project, env);
  return { output, modules: join(project, 'node_modules'), program: join(project, 'node_modules/.bin/requorum') };
}

async function recover(page: Page) {
  const wizard = new WizardPage(page);
  await wizard.review();
  await wizard.start();
  await wizard.expectRecovered();
}

async function windowAt(devtoolsUrl: string) {
  const [context] = (await chromium.connectOverCDP(devtoolsUrl, { noDefaults: true })).contexts();
  return context.pages()[0] ?? context.waitForEvent('page');
}

test('from the tarball: Electron is fetched at install, and the window recovers a cluster', async ({
  outside,
  start,
  startDrill,
}) => {
  using mirror = await startMirror();
  await run('npm', ['pack', '--pack-destination', outside], ROOT);
  const { modules, program } = await install(join(outside, readdirSync(outside)[0]), outside, mirror.env);
  expect(readdirSync(modules)).not.toContain('esbuild');
  const fetched = mirror.requests.length;

  // The command passes no switch of ours on, so the binary that it finds opens the port that Playwright needs.
  const electron = join(modules, 'electron/dist/electron');
  renameSync(electron, `${electron}-real`);
  writeFileSync(electron, '#!/bin/sh\nexec "$0-real" "$@" --remote-debugging-port=0\n', { mode: 0o755 });

  const { lab, etcd, connect } = await startDrill('member-wiped');
  const command = start([...connectFlags(connect), '--no-sandbox'], { program, cwd: outside, env: mirror.env });
  const page = await windowAt(await command.printed(DEVTOOLS_URL));
  await recover(page);
  await expectHealthy(etcd, lab.hosts);
  command.child.kill('SIGTERM');
  expect(await command.exited).toBe(0);
  expect(mirror.requests).toHaveLength(fetched);
});

test('from a git URL: a failed download is survived, and the browser recovers a cluster', async ({
  outside,
  start,
  startDrill,
  page,
}) => {
  using mirror = await startMirror({ broken: true });
  const repository = join(outside, 'requorum.git');
  const git = (...args: string[]) => run('git', ['--git-dir', repository, ...args], ROOT);
  await git('init', '--bare');
  await git('--work-tree', ROOT, 'add', '--all');
  await git('--work-tree', ROOT, '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Snapshot');
  const { output, program } = await install(`git+file://${repository}`, outside, mirror.env);
  expect(output).toContain('Electron was not fetched');
  const tried = mirror.requests.length;

  const { lab, etcd, connect } = await startDrill('member-down');
  const command = start(connectFlags(connect), { program, cwd: outside, env: mirror.env });
  await page.goto(await command.printed(WIZARD_URL));
  expect(command.output()).toContain('Electron is not installed.');
  await recover(page);
  await expectHealthy(etcd, lab.hosts);
  expect(mirror.requests, 'nothing is downloaded at launch').toHaveLength(tried);
});

test("the packaged app is no Node, and runs an ordinary user's page in Chromium's sandbox", async ({
  outside,
  start,
}) => {
  using mirror = await startMirror();
  await run(process.execPath, ['electron/package.mjs', '--out', outside], ROOT, mirror.env);
  const folder = join(outside, `Requorum-linux-${process.arch}`);
  expect(readdirSync(join(folder, 'resources'))).toEqual(['app.asar']);

  const home = join(outside, 'home');
  mkdirSync(home);
  cpSync(process.env.XAUTHORITY!, join(home, '.Xauthority'));
  await run('chown', ['-R', 'nobody', outside], outside);
  const asNobody = ['--reuid=nobody', '--regid=nogroup', '--clear-groups', join(folder, 'requorum')];
  const env = { HOME: home, REQUORUM_HOME: home, XAUTHORITY: join(home, '.Xauthority') };
  const asNode = { ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '--require=/absent.js' };
  const command = start([...asNobody, '--inspect=0', '--remote-debugging-port=0'], {
    program: 'setpriv',
    cwd: home,
    env: { ...env, ...asNode },
  });

  const page = await windowAt(await command.printed(DEVTOOLS_URL));
  await expect(new WizardPage(page).button('Open an inventory')).toBeVisible();
  expect(command.output()).not.toContain('Debugger listening');
  const browser = await page.context().browser()!.newBrowserCDPSession();
  const { processInfo } = await browser.send('SystemInfo.getProcessInfo');
  const renderer = processInfo.find(({ type }) => type === 'renderer')!;
  const filters = (pid: number) =>
    Number(/^Seccomp_filters:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
  expect(filters(renderer.id)).toBeGreaterThan(filters(process.pid));
  command.child.kill('SIGTERM');
  expect(await command.exited).toBe(0);
});
