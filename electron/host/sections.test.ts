import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { machine } from '../drill/machine';
import { printFile } from './files';
import { sh } from './script';
import { onlyIf, readSections, readWholeSections, trySections } from './sections';

test('a section that failed is not one that found nothing', async () => {
  const scripts = {
    nothing: sh`:`,
    ...onlyIf(sh`false`, { skipped: sh`exit 1` }),
    status: sh`echo part; exit 3`,
    piped: sh`no-such-tool | sort`,
    later: sh`case a in a) echo whole ;; esac # a comment`,
  };
  expect(await trySections(machine, scripts)).toEqual({
    nothing: { text: '', failure: null },
    skipped: { text: '', failure: null },
    status: { text: 'part', failure: 'A command ended with status 3.' },
    piped: { text: '', failure: expect.stringContaining('not found') },
    later: { text: 'whole', failure: null },
  });
  await expect(readSections(machine, scripts)).rejects.toThrow('not found');
  await expect(readWholeSections(machine, scripts)).rejects.toThrow('status 3');
});

test('a file is absent only if it is seen not to be there', async () => {
  const folder = mkdtempSync(`${tmpdir()}/sections-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/file`, 'text');
  symlinkSync('unmounted', `${folder}/dangling`);
  symlinkSync('loop', `${folder}/loop`);
  const read = (...names) => readSections(machine, { file: printFile(...names.map((name) => `${folder}/${name}`)) });
  expect(await read('no/such/file')).toEqual({ file: '' });
  expect(await read('absent', 'file')).toEqual({ file: 'text' });
  await expect(read('dangling/below/it', 'file')).rejects.toThrow('is a link to unmounted');
  await expect(read('loop/file')).rejects.toThrow('Too many levels');
});
