import { join } from 'node:path';
import { Backend, type Shell } from '../api/backend';
import type { Launch } from '../api/launch';
import { openLink } from '../api/link';
import { services } from '../api/services';
import { Site } from '../api/site';
import { startServer } from './serve-http';

function browserShell(site: Site): Shell {
  return {
    pickPath: async () => null,
    deliver: async ({ fileName, text, printed }) =>
      printed ? { kind: 'print', url: site.offerToPrint(text) } : { kind: 'download', fileName, text },
  };
}

/** Resolves once the operator has ended it. */
export async function serveWizard(launch: Launch | null, port = 0): Promise<void> {
  const site = new Site(join(__dirname, 'renderer'));
  const backend = new Backend(services, browserShell(site));
  const server = await startServer(port, site, (post) => openLink(backend.api, backend.feed, post));
  const ended = untilEnded(backend);
  backend.open(launch);
  console.log(`Open the wizard at ${server.url}`);
  console.error('Keep this address to yourself: it gives all the access that you have. Ctrl+C ends the wizard.');
  console.error(`From another machine, first run: ssh -L ${server.port}:127.0.0.1:${server.port} THIS_HOST`);
  await ended;
  await backend.close();
  server.close();
}

function untilEnded(backend: Backend): Promise<void> {
  return new Promise((end) => {
    let isEnding = false;
    const stop = () => {
      if (isEnding && backend.isRunning) process.exit(1);
      if (backend.isRunning) console.error('Stopping after the steps that are running. Ctrl+C again quits at once.');
      isEnding = true;
      end();
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
    // A dropped connection to the jump host must not leave a cluster half repaired.
    process.on('SIGHUP', () => {
      const endIfIdle = () => backend.isRunning || end();
      backend.feed.watch(endIfIdle);
    });
  });
}
