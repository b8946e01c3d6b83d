import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseManifests, printManifests } from '../kubernetes/static-pods';
import { FIND_DAMAGE, parseFileSystems, parseLargest } from './disk';
import { parseSyncs } from './examine';

const shell = (script, input = '') => execFileSync('sh', ['-c', script.text], { input }).toString().trim();

describe('signs of damage in a log', () => {
  const start = '{"level":"info","msg":"Running: ","args":["etcd"]}';
  const crash = 'panic: tocommit(72) is out of range [lastIndex(40)]. Was the raft log corrupted?';
  const stack = Array.from({ length: 500 }, () => 'goroutine 1 [running]:');

  it.each([
    ['a crash, under its stack', [start, crash, ...stack], crash],
    ['a crash before the last start', [start, crash, start], ''],
    ['a crash before the last start of etcd 3.4', [crash, 'etcd Version: 3.4.23'], ''],
    ['a key that a warning quotes', [start, '{"level":"warn","request":"key:invalid database"}'], ''],
    ['a value in a debug line', [start, '{"level":"debug","raftReq":"value:invalid database"}'], ''],
    ['a full disk', [start, '{"level":"fatal","error":"no space left on device"}'], ''],
  ])('%s', (_, log, found) => expect(shell(FIND_DAMAGE, log.join('\n'))).toBe(found));
});

it('lists a file system once, and knows one without inodes', () => {
  expect(parseFileSystems('10 4096 0 0 /data dir\n9 4096 0 0 /data dir')).toEqual([
    { mount: '/data dir', freeBytes: 40_960, freeInodes: null, largest: [] },
  ]);
  expect(parseFileSystems(' /')).toEqual([]);
});

it('names what fills a disk, and not the folders above it', () => {
  const sizes = ['900\t/var/log/big.log', '950\t/var/log', '300\t/var/lib', '1250\t/var', '1300\t/'];
  expect(parseLargest(sizes.join('\n')).map(({ path }) => path)).toEqual(['/var/log/big.log', '/var/lib']);
});

it("counts slow syncs from etcd's cumulative histogram", () => {
  const name = 'etcd_disk_wal_fsync_duration_seconds';
  const metrics = [`${name}_bucket{le="0.128"} 999980`, `${name}_bucket{le="1.024"} 999995`, `${name}_count 1e+06`];
  expect(parseSyncs(metrics.join('\n'))).toEqual({ count: 1e6, over128Ms: 20, overOneSecond: 5, leaderChanges: 0 });
});

it("finds each manifest's pod as the kubelet would, however the file was saved", () => {
  const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const text = 'kind: Pod\nmetadata:\n  labels:\n    name: label\n  name: etcd\nspec:\n  name: container\n';
  const files = {
    'etcd.yaml': text,
    'etcd copy': text.replaceAll('\n', '\r\n'),
    'quoted.bak': text.replace('name: etcd', 'name: "etcd" # old').replaceAll('  ', '    '),
    'marked.bak': `\ufeff${text.slice(text.indexOf('metadata'))}`,
    '.etcd.yaml.swp': text,
    'notes.txt': 'name: etcd\n',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const found = parseManifests(shell(printManifests(folder)));
  expect(found.map(({ path, pod }) => `${pod} ${path.slice(folder.length + 1)}`).sort()).toEqual(
    ['etcd copy', 'etcd.yaml', 'marked.bak', 'quoted.bak'].map((name) => `etcd ${name}`),
  );
});
