import { join } from 'node:path';
import { Backend, type FileDialogs } from '../api/backend';
import type { Launch } from '../api/launch';
import { openLink } from '../api/link';
import { PageFiles } from '../api/page-files';
import { services } from '../api/services';
import { startServer } from './serve-http';
import { print, say } from './terminal';

const REPEAT_MS = 500;

function browserDialogs(files: PageFiles): FileDialogs {
  return {
    pickPath: async () => null,
    deliver: async ({ fileName, text, printed }) =>
      printed ? { kind: 'print', url: files.offerToPrint(text) } : { kind: 'download', fileName, text },
  };
}

/** Resolves once the operator has ended it. */
export async function serveWizard(launch: Launch | null, port = 0): Promise<void> {
  const files = new PageFiles(join(__dirname, 'renderer'));
  const backend = new Backend(services, browserDialogs(files));
  const server = await startServer(port, files, (post) => openLink(backend.api, backend.feed, post));
  const ended = untilEnded(backend);
  backend.open(launch);
  print(`Open the wizard at ${server.url}`);
  say('Keep this address to yourself: it gives all the access that you have. Ctrl+C ends the wizard.');
  say(`From another machine, first run: ssh -L ${server.port}:127.0.0.1:${server.port} THIS_HOST`);
  await ended;
  await backend.close();
  server.close();
}

function untilEnded(backend: Backend): Promise<void> {
  return new Promise((end) => {
    let askedAt: number | undefined;
    const stop = () => {
      // npm passes on a signal that the terminal has sent already, so one Ctrl+C can arrive twice.
      if (askedAt !== undefined) return Date.now() - askedAt > REPEAT_MS && process.exit(1);
      askedAt = Date.now();
      if (backend.feed.session.activity) say('Letting the work under way end. Ctrl+C again quits at once.');
      return end();
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
    // A dropped connection to the jump host must not leave a cluster half repaired.
    process.on('SIGHUP', () => {
      const endIfIdle = () => backend.isRunning || end();
      backend.feed.watch(endIfIdle);
    });
  });
}
