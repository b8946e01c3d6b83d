import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { lostQuorumJournal } from '../shared/testing/lost-quorum';
import { expect, test } from './support/fixtures';

test('with --json, a mistyped command line is a JSON error too', async ({ requorum }) => {
  for (const [args, message] of [
    [['diagnose', '--inventry', 'prod'], "unknown option '--inventry'"],
    [['report', '--format', 'pdf'], "'pdf' is invalid"],
    [['inventory', '--host', '192.0.2.1:65536'], '192.0.2.1:65536'],
  ] as const) {
    const result = await requorum([...args, '--json']);
    expect([result.code, result.json().error]).toMatchObject([
      2,
      { kind: 'input', message: expect.stringContaining(message) },
    ]);
  }
});

test('Ctrl-C ends a resume that is still connecting, at once and quietly', async ({ requorum, home }) => {
  const silent = createServer((socket) => socket.on('error', () => undefined)).unref();
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const { port } = silent.address() as AddressInfo;
  const run = '20260314-030741-0000';
  const events = structuredClone(lostQuorumJournal().slice(0, 3));
  const [{ assessment }] = events.filter((event) => event.type === 'run-created');
  assessment.inventory.path = null;
  for (const host of assessment.inventory.hosts) Object.assign(host, { address: '127.0.0.1', port });
  mkdirSync(join(home, 'runs'), { recursive: true });
  writeFileSync(join(home, 'runs', `${run}.jsonl`), events.map((event) => `${JSON.stringify(event)}\n`).join(''));

  const resume = requorum(['resume', run, '--yes']);
  await once(silent, 'connection');
  resume.child.kill('SIGINT');
  expect([(await resume).stderr, resume.child.signalCode]).toEqual(['', 'SIGINT']);
  silent.close();
});
