// The real page, with its real policy and transport, in front of a privileged side that the test plays.
import { test as base, type Page } from '@playwright/test';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { openLink } from '../../electron/api/link';
import { PageFiles } from '../../electron/api/page-files';
import { SessionFeed } from '../../electron/api/session-feed';
import type { Api, Session } from '../../shared/api';
import type { JournalEvent } from '../../shared/journal/events';
import type { Assessment } from '../../shared/model';
import { ROOT } from '../support/electron-runtime';
import { WizardPage } from '../support/wizard';

export const never = () => new Promise<never>(() => undefined);

export class Stage extends WizardPage {
  readonly feed = new SessionFeed();
  /** A call that is not here never returns. */
  readonly api: Partial<Api> = { listRuns: async () => [], recentClusters: async () => [], command: async () => {} };
  readonly calls: { name: string; args: unknown[] }[] = [];
  /** Rewrites every message on its way to the page. */
  rewrite = (message: string) => message;
  private readonly files = new PageFiles(join(ROOT, 'dist/renderer'));
  private readonly server = createServer(async (request, response) => {
    const { status, headers, body } = await this.files.respond(request.url!, `ws://${request.headers.host}`);
    response.writeHead(status, headers).end(body);
  });
  private readonly sockets = new WebSocketServer({ server: this.server });

  constructor(page: Page) {
    super(page);
    const api = new Proxy({} as Api, {
      get:
        (_, name: keyof Api) =>
        (...args: never[]) => {
          this.calls.push({ name, args });
          return ((this.api[name] ?? never) as (...args: never[]) => unknown)(...args);
        },
    });
    this.sockets.on('connection', (socket) => {
      const link = openLink(api, this.feed, (message) => socket.send(this.rewrite(message)));
      socket.on('message', (data) => link.receive(String(data))).on('close', link.close);
    });
  }

  async open(session: Partial<Session> = {}, api: Partial<Api> = {}) {
    Object.assign(this.api, api);
    this.feed.update(session);
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    await this.page.goto(`http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`);
  }

  diagnosed(assessment: Assessment, plan: Api['plan'] = never) {
    const { inventory } = assessment;
    return this.open({ connect: { inventory: inventory.path! }, inventory, assessment }, { plan });
  }

  /** A run with these events so far. It is under way unless they end it. */
  running(events: JournalEvent[]) {
    this.play(events);
    return this.open({ activity: events.at(-1)!.type === 'pass-ended' ? null : 'running' });
  }

  play(events: JournalEvent[]) {
    for (const event of events) this.feed.addEvent(event);
  }

  argumentsOf(call: keyof Api) {
    return this.calls.filter(({ name }) => name === call).map(({ args }) => args);
  }

  close() {
    for (const socket of this.sockets.clients) socket.terminate();
    this.server.close().closeAllConnections();
  }
}

export { expect } from '@playwright/test';

export const test = base.extend<{ stage: Stage }>({
  stage: async ({ page }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
    const stage = new Stage(page);
    await use(stage);
    stage.close();
    base.expect(faults).toEqual([]);
  },
});
