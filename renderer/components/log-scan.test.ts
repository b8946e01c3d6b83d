import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { LogScan, type LogSource } from './log-scan';

vi.stubGlobal('requestAnimationFrame', setTimeout).stubGlobal('cancelAnimationFrame', clearTimeout);

async function scanned(scan: LogScan) {
  scan.catchUp();
  await vi.waitFor(() => expect(scan.done).toBe(true));
  return scan.lines.map(({ text }) => text);
}

it('finds the same lines however the log arrives', async () => {
  const line = fc.stringMatching(/^[abAB(.]{1,6}$/);
  const entries = fc.array(fc.array(line, { minLength: 1 }));
  const property = fc.asyncProperty(entries, fc.stringMatching(/^[aB(.]{0,2}$/), async (entries, search) => {
    const log: LogSource[] = [];
    const scan = new LogScan(log, search);
    for (const lines of entries) {
      log.push({ text: `${lines.join('\r\n')}\n` });
      scan.catchUp();
    }
    expect(await scanned(scan)).toEqual(
      entries.flat().filter((each) => each.toLowerCase().includes(search.toLowerCase())),
    );
  });
  await fc.assert(property, { seed: 1 });
});

it('keeps all of a very long line, in short rows', async () => {
  const text = 'x'.repeat(2500);
  expect((await scanned(new LogScan([{ text }], ''))).map((row) => row.length)).toEqual([1000, 1000, 500]);
});

it("finds a host's lines by its exact name, and the steps that logged them", async () => {
  const log = ['n1', 'n10'].map((host) => ({ host, step: `start/${host}`, text: 'started' }));
  const scan = new LogScan(log, 'N1');
  expect(await scanned(scan)).toEqual(['started']);
  expect([...scan.steps]).toEqual(['start/n1']);
});
