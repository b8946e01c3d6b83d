// A download server for Electron on loopback, as a company would run one. It hands out the runtime that tests use.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { electronFolder, ROOT } from './electron-runtime';

export async function startMirror({ broken = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'requorum-mirror-'));
  const files = new Map<string, Buffer | string>();
  if (!broken) {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'node_modules/electron/package.json'), 'utf8'));
    const name = `electron-v${version}-linux-${process.arch}.zip`;
    execFileSync('zip', ['-0qr', join(folder, name), '.'], { cwd: electronFolder() });
    const zip = readFileSync(join(folder, name));
    files.set(`/v${version}/${name}`, zip);
    files.set(`/v${version}/SHASUMS256.txt`, `${createHash('sha256').update(zip).digest('hex')} *${name}\n`);
  }
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    requests,
    /** The cache is its own, so that no later install takes this runtime for the real one. */
    env: {
      ELECTRON_MIRROR: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      electron_use_remote_checksums: '1',
      XDG_CACHE_HOME: join(folder, 'cache'),
      electron_config_cache: join(folder, 'cache'),
    },
    [Symbol.dispose]() {
      server.close();
      rmSync(folder, { recursive: true });
    },
  };
}
