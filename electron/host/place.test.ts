import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { readPlace } from './place';

const folder = mkdtempSync(join(tmpdir(), 'requorum-place-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const noHosts = { shell: () => expect.unreachable('A host was contacted.') };
const answering = (exec) => ({ shell: () => ({ exec: async (script) => exec(script) }) });
const emptyHost = answering(() => ({ code: 44, stdout: Buffer.alloc(0), stderr: '' }));
const realShell = answering((script) => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', script], { maxBuffer: 1e7 });
  return { code: status, stdout, stderr: String(stderr) };
});

describe.each([
  [null, noHosts, 'this machine'],
  ['n1', realShell, 'n1'],
])('a place on %s', (host, hosts, machine) => {
  const read = (path) => readPlace({ host, path }, hosts);

  test('is read, whatever its name', async () => {
    expect(await read(save("it's $(a) file", '\ufeffa: é'))).toBe('a: é');
  });

  test('says where it was looked for', async () => {
    await expect(read(join(folder, 'absent'))).rejects.toThrow(`There is no ${join(folder, 'absent')} on ${machine}.`);
    await expect(read(folder)).rejects.toThrow(`${folder} on ${machine} cannot be read`);
  });

  test('must be small text', async () => {
    await expect(read('/dev/zero')).rejects.toThrow('larger than 2 MiB');
    await expect(read(save('wide', Buffer.from('\ufeffa', 'utf16le')))).rejects.toThrow('is not UTF-8 text');
  });
});

test("a host's file is never taken from this machine", async () => {
  const path = save('here', 'a');
  await expect(readPlace({ host: 'n1', path }, emptyHost)).rejects.toMatchObject({
    message: `There is no ${path} on n1.`,
    advice: expect.stringContaining(`local:${path}`),
  });
  await expect(readPlace({ host: 'n1', path: '~/.kube/config' }, noHosts)).rejects.toThrow('your user or of root');
});
