import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LogSearch, type LogSource } from './log-search';

function scanned(scan: LogSearch) {
  return scan.catchUp().lines.map(({ text }) => text);
}

it('finds the same lines however the log arrives', () => {
  const line = fc.stringMatching(/^[abAB(.]{1,6}$/);
  const entries = fc.array(fc.array(line, { minLength: 1 }));
  const property = fc.property(entries, fc.stringMatching(/^[aB(.]{0,2}$/), (entries, search) => {
    const log: LogSource[] = [];
    const scan = new LogSearch(log, search);
    for (const lines of entries) {
      log.push({ text: `${lines.join('\r\n')}\n` });
      scan.catchUp();
    }
    expect(scanned(scan)).toEqual(entries.flat().filter((each) => each.toLowerCase().includes(search.toLowerCase())));
  });
  fc.assert(property, { seed: 1 });
});

it('keeps all of a very long line, in short rows', () => {
  const text = 'x'.repeat(2500);
  expect(scanned(new LogSearch([{ text }], '')).map((row) => row.length)).toEqual([1000, 1000, 500]);
});

it("finds a host's lines by its exact name, and the steps that logged them", () => {
  const log = ['n1', 'n10'].map((host) => ({ host, step: `start/${host}`, text: 'started' }));
  const scan = new LogSearch(log, 'N1');
  expect(scanned(scan)).toEqual(['started']);
  expect([...scan.steps]).toEqual(['start/n1']);
});
