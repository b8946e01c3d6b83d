// Starts the built product as an operator would, in Electron or in a browser, with a state folder of its own.
import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { launchEnvironment } from '../../electron/api/launch';
import type { ConnectOptions } from '../../shared/model';
import { BUILT_COMMAND } from './cli';
import { electronFolder, ROOT } from './electron-runtime';
import { expect, test as base } from './fixtures';

export { expect };

export interface Wizard {
  page: Page;
  /** Runs `click`, and resolves to the path of the file that it exports. */
  exported(click: () => Promise<unknown>): Promise<string>;
}

export interface Desktop extends Wizard {
  app: ElectronApplication;
  /** What the next file dialogs answer. Playwright cannot drive a native one. */
  willPick(path: string): Promise<void>;
  /** Clicks a menu item, by id. */
  menu(id: string): Promise<void>;
  /** Collects desktop notifications from now on, in place of showing them. Gives a way to read their texts. */
  notifications(): Promise<() => Promise<string[]>>;
}

type Command = ReturnType<typeof startCommand>;

interface Launchers {
  /** `connect` stands for connection flags on the command line. */
  openDesktop(connect?: ConnectOptions): Promise<Desktop>;
  /** `requorum serve FLAGS`, opened in Chromium. */
  openBrowser(...flags: string[]): Promise<Wizard & { url: string; command: Command }>;
  /** Starts `requorum ARGS` and leaves it running. */
  start(args: string[], options?: { program?: string; cwd?: string; env?: NodeJS.ProcessEnv }): Command;
}

function startCommand(program: string, args: string[], options: { cwd?: string; env: NodeJS.ProcessEnv }) {
  const child = spawn(program, args, options);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const exited = once(child, 'exit').then(([code]) => code as number | null);
  return {
    child,
    exited,
    output: () => output,
    /** Waits for the first match in what it prints. */
    async printed(pattern: RegExp) {
      await expect.poll(() => pattern.test(output) || child.exitCode !== null, { intervals: [50] }).toBe(true);
      expect(output).toMatch(pattern);
      return pattern.exec(output)![0];
    },
  };
}

export const WIZARD_URL = /http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]+(?=\n)/;

export const test = base.extend<Launchers>({
  start: async ({ home }, use) => {
    const commands: Command[] = [];
    await use((args, { program = BUILT_COMMAND, cwd, env } = {}) => {
      commands.push(startCommand(program, args, { cwd, env: { ...process.env, REQUORUM_HOME: home, ...env } }));
      return commands.at(-1)!;
    });
    for (const { child } of commands) child.kill('SIGKILL');
  },

  openBrowser: ({ start, page }, use, info) =>
    use(async (...flags) => {
      const command = start(['serve', ...flags]);
      const url = await command.printed(WIZARD_URL);
      await page.goto(url);
      const exported = async (click: () => Promise<unknown>) => {
        const [download] = await Promise.all([page.waitForEvent('download'), click()]);
        const path = info.outputPath('exports', download.suggestedFilename());
        await download.saveAs(path);
        return path;
      };
      return { page, url, command, exported };
    }),

  openDesktop: async ({ home }, use, info) => {
    const processes: ReturnType<ElectronApplication['process']>[] = [];
    await use(async (connect) => {
      const app = await _electron.launch({
        executablePath: join(electronFolder(), 'electron'),
        // Chromium's sandbox cannot run as root, which drills need.
        args: [ROOT, '--no-sandbox'],
        env: { ...process.env, REQUORUM_HOME: home, ...launchEnvironment(connect ? { connect } : null) } as Record<
          string,
          string
        >,
      });
      processes.push(app.process());
      return drive(app, await app.firstWindow(), info.outputPath('exports'));
    });
    // Closing it politely would ask about a run that a failed test left going.
    for (const child of processes) {
      if (child.exitCode === null && child.kill('SIGKILL')) await once(child, 'exit');
    }
  },
});

function drive(app: ElectronApplication, page: Page, exports: string): Desktop {
  return {
    app,
    page,
    willPick: (path) =>
      app.evaluate(({ dialog }, path) => {
        dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
      }, path),
    menu: (id) => app.evaluate(({ Menu }, id) => void Menu.getApplicationMenu()!.getMenuItemById(id)!.click(), id),
    async notifications() {
      const told = await app.evaluateHandle(({ Notification }) => {
        const bodies: string[] = [];
        Notification.prototype.show = function () {
          bodies.push(this.body);
        };
        return bodies;
      });
      return () => told.jsonValue();
    },
    async exported(click) {
      mkdirSync(exports, { recursive: true });
      const saved = await app.evaluateHandle(({ dialog }, folder) => {
        const saved = { path: '' };
        const save = async (_window: unknown, { defaultPath }: { defaultPath: string }) => {
          saved.path = `${folder}/${defaultPath}`;
          return { canceled: false, filePath: saved.path };
        };
        Object.assign(dialog, { showSaveDialog: save });
        return saved;
      }, exports);
      await click();
      const path = () => saved.evaluate(({ path }) => path);
      await expect.poll(async () => statSync(await path(), { throwIfNoEntry: false })?.size ?? 0).toBeGreaterThan(0);
      return path();
    },
  };
}
