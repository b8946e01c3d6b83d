import { appendFileSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeEach, expect, it, vi } from 'vitest';
import { JOURNAL_VERSION } from '../../shared/journal/events';
import { foldJournal } from '../../shared/journal/fold';
import { summarize } from '../../shared/journal/summary';
import { lostQuorum } from '../../shared/testing/lost-quorum';
import { Journal, listRunIds, newRunId, parseJournal, readJournal } from './journal';

const version1 = gunzipSync(readFileSync('shared/journal/fixtures/v1/rebuild.jsonl.gz')).toString();

let home;
beforeEach(() => void vi.stubEnv('REQUORUM_HOME', (home = mkdtempSync(join(tmpdir(), 'requorum-')))));

async function startRun() {
  const run = newRunId();
  const journal = Journal.create(
    { type: 'run-created', version: JOURNAL_VERSION, run, operator: 'ops', connect: {}, ...lostQuorum },
    () => {},
  );
  journal.append({ type: 'pass-started', kind: 'recover' });
  await journal.close();
  return { run, file: join(home, 'runs', `${run}.jsonl`) };
}

it('goes on after a crash cut its last line', async () => {
  const { run, file } = await startRun();
  appendFileSync(file, '{"type":"step-sta');
  const journal = Journal.reopen(run, () => {});
  expect(summarize(journal.state)).toMatchObject({ outcome: null, resumable: true });
  journal.append({ type: 'note', text: 'back' });
  await journal.close();
  expect((await readJournal(run)).map(({ type }) => type)).toEqual(['run-created', 'pass-started', 'note']);
  expect(await listRunIds()).toEqual([run]);
  expect(statSync(file).mode & 0o077).toBe(0);
});

it('opens the recorded sample', () => {
  const events = parseJournal(readFileSync('assets/sample-run.jsonl', 'utf8'), 'the sample');
  expect(summarize(foldJournal(events))).toMatchObject({ outcome: 'recovered', title: 'Rebuild from cp-1' });
});

it('says which version a file was begun in', () => {
  const events = parseJournal(version1, 'a.jsonl');
  expect(events[0]).toMatchObject({ version: 1 });
});

it('names a damaged line, a newer format and an unknown run', async () => {
  expect(() => parseJournal('{}\nnonsense\n{}\n', 'a.jsonl')).toThrow('Line 2 of a.jsonl');
  expect(() => parseJournal('{"type":"run-created","version":99}\n', 'a.jsonl')).toThrow('newer Requorum');
  await expect(readJournal('../../etc/passwd')).rejects.toThrow('There is no run');
});

it("an earlier release's raw log lines are redacted as they are read", () => {
  const raw = 'unrecognized environment variable ETCD_LOGIN=hush';
  const first = JSON.parse(version1.slice(0, version1.indexOf('\n')));
  first.assessment.hosts[0].etcd[0].log = [raw];
  const lines = [first, { at: first.at, type: 'log', step: 'check', host: null, kind: 'output', text: raw }];
  const read = JSON.stringify(parseJournal(lines.map((line) => `${JSON.stringify(line)}\n`).join(''), 'a.jsonl'));
  expect(read.match(/(?<=ETCD_LOGIN=)[^"]+/g)).toEqual(['[secret]', '[secret]']);
});
