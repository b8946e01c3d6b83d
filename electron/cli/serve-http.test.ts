import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { PageFiles } from '../api/page-files';
import { startServer, type WizardServer } from './serve-http';

const folder = mkdtempSync(join(tmpdir(), 'requorum-'));
const files = new PageFiles(join(folder, 'renderer'));
const start = (port = 0) => startServer(port, files, (post) => ({ receive: (text) => post(String(text)), close() {} }));
const tokenOf = ({ url }: WizardServer) => url.split('=')[1];
let server: WizardServer;
let host: string;

beforeAll(async () => {
  mkdirSync(join(folder, 'renderer'));
  writeFileSync(join(folder, 'renderer/index.html'), '<head></head>');
  writeFileSync(join(folder, 'renderer/main.js'), '');
  writeFileSync(join(folder, 'outside.js'), '');
  server = await start();
  host = `127.0.0.1:${server.port}`;
});
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

async function request(path: string, headers = {}) {
  const [response] = await once(get({ host: '127.0.0.1', port: server.port, path, headers }), 'response');
  return (response as IncomingMessage).resume();
}

async function echo(token: string, headers: Record<string, string>, message = 'hello') {
  const socket = new WebSocket(`ws://${host}/api?token=${token}`, { headers });
  await once(socket, 'open');
  socket.send(message);
  const [reply] = await Promise.race([once(socket, 'message'), once(socket, 'close')]);
  socket.close();
  return String(reply);
}

test('the API opens to the token from its own origin, also through a forwarded port', async () => {
  expect(await echo(tokenOf(server), { origin: `http://${host}` })).toBe('hello');
  expect(await echo(tokenOf(server), { origin: 'http://localhost:9000', host: 'localhost:9000' })).toBe('hello');
});

test("the API refuses no token, a wrong one and another launch's", async () => {
  const other = await start();
  other.close();
  for (const token of ['', tokenOf(server).slice(1), tokenOf(other)]) {
    await expect(echo(token, { origin: `http://${host}` })).rejects.toThrow('403');
  }
});

test.each([
  {},
  { origin: 'null' },
  { origin: 'http://site.invalid' },
  { origin: 'http://127.0.0.1:1' },
  { origin: 'http://site.invalid', host: 'site.invalid' },
  { origin: 'http://localhost.site.invalid', host: 'localhost.site.invalid' },
])('the API refuses the right token with headers %j', async (headers) => {
  await expect(echo(tokenOf(server), headers as Record<string, string>)).rejects.toThrow('403');
});

test('an oversized message ends that connection only', async () => {
  const headers = { origin: `http://${host}` };
  expect(await echo(tokenOf(server), headers, 'x'.repeat(5_000_000)).catch(() => '1006')).toMatch(/^100[69]$/);
  expect(await echo(tokenOf(server), headers)).toBe('hello');
});

test("only the wizard's files are served, and only under a loopback name", async () => {
  expect((await request('/')).headers['content-security-policy']).toContain(`connect-src ws://${host};`);
  expect((await request('/main.js')).statusCode).toBe(200);
  expect((await request('/', { host: 'site.invalid' })).statusCode).toBe(403);
  for (const path of ['/../outside.js', '/..%2foutside.js', '/..\\outside.js', '/index.html', '/absent.js']) {
    expect((await request(path)).statusCode, path).toBe(404);
  }
});

test('a page to print can be fetched once, and may run no script', async () => {
  const path = files.offerToPrint('<p>report</p>');
  expect((await request(path)).headers['content-security-policy']).toMatch(/^default-src 'none'(?!.*script-src)/);
  expect((await request(path)).statusCode).toBe(404);
});

test('a port in use is named, with what to do', async () => {
  await expect(start(server.port)).rejects.toMatchObject({ kind: 'input', advice: expect.stringContaining('--port') });
});
