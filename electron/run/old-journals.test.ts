import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { assess } from '../../shared/diagnosis/assess';
import { foldJournal, openFollowUps } from '../../shared/journal/fold';
import { eventSchema } from '../../shared/journal/schema';
import { renderReport } from '../../shared/report';
import { redact } from '../ssh/redact';
import { Journal, parseJournal, readJournal } from './journal';
import { isSamePlan, makePlan } from './plan-id';

const FOLDER = 'shared/journal/fixtures/v1';
const frozen = (file) => gunzipSync(readFileSync(join(FOLDER, file))).toString();
const textOf = (name) => frozen(`${name}.jsonl.gz`);
const open = (text) => parseJournal(text, 'a.jsonl');

/** The journal, after `change` has had its lines. */
function edited(name, change) {
  const lines = textOf(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  change(...lines);
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

it('the recordings are never rewritten', () => {
  const hash = createHash('sha256');
  for (const file of readdirSync(FOLDER).sort()) hash.update(frozen(file));
  expect(hash.digest('hex')).toBe('a0b25cabdfdd8387dd6ec5006655ff2aaddb548825e6e0d16e446481cb001c4d');
});

describe.each(['rebuild', 'restore', 'kubeadm', 'certificates', 'undone', 'killed', 'measured'])('%s', (name) => {
  it('is reported as the build that wrote it reported it', () => {
    const state = foldJournal(open(textOf(name)));
    // Release 0.1.0 showed what tools printed as it came.
    const then = JSON.parse(frozen(`${name}.report.json.gz`), (_, value) =>
      value?.kind === 'output' ? { ...value, text: redact(value.text) } : value,
    );
    // It also called an undone run recovered, and listed backups that were back in their places.
    if (name === 'undone') {
      const backups = then.backups.filter(({ path }) => !path.includes('/original'));
      Object.assign(then, { outcome: 'partial', undone: true, outage: { to: null }, backups });
    }
    expect(JSON.parse(renderReport(state, 'json'))).toMatchObject(then);
    const letters = (text) => text.replace(/&#?\w+;|[^a-z\d]/gi, '');
    for (const format of ['md', 'html'] as const) {
      const report = letters(renderReport(state, format));
      const texts = [...then.steps.map(({ title }) => title), ...then.followUps.map(({ text }) => text)];
      expect(texts.filter((text) => !report.includes(letters(text)))).toEqual([]);
    }
  });

  it('keeps every event, and has no field that the migration overlooked', () => {
    const events = open(textOf(name));
    expect(events).toHaveLength(textOf(name).trim().split('\n').length);
    const inUse = JSON.stringify(events, (key, value) =>
      ['temporary', 'isRedacted'].includes(key) ? undefined : value,
    );
    expect(eventSchema().array().parse(events)).toEqual(JSON.parse(inUse));
  });

  it('still fits its hosts, in whatever order their facts have their keys', () => {
    const state = foldJournal(open(textOf(name)));
    const { inventory, hosts, snapshot } = state.assessment;
    const turned = JSON.parse(JSON.stringify(hosts), (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
    );
    const now = { ...assess(inventory, turned), snapshot };
    expect(isSamePlan(state, now, makePlan(now, state.choices, 'run'))).toBe(true);
  });
});

it("renames Requorum's own fields, and keeps the operator's keys and fields that it does not know", () => {
  const mine = { install: 'x', layout: 'x', bystander: 'x', text: 'password=x' };
  const bystander = { evidence: ['Its CA differs.'], machine: null };
  const [{ assessment }] = open(
    edited('rebuild', ({ assessment: { hosts } }) => {
      Object.assign(hosts[0], { bystander, later: 1 }).etcd[0].settings = mine;
      hosts[0].etcd[0].install.distribution = 'another';
    }),
  );
  expect(assessment.hosts[0]).toMatchObject({ foreign: bystander, later: 1, etcd: [{ settings: mine }] });
});

it("gives each request the signer that version 1 implied, and reads a finding's id that is out of use", () => {
  const [{ plan, assessment }] = open(edited('rebuild', (first) => (first.assessment.findings[0].id = 'retired')));
  const { requests } = plan.steps.find(({ id }) => id === 'install/n4/certificates').action;
  const signer = { host: 'n4', certFile: '/etc/ssl/etcd/ssl/ca.pem', keyFile: '/etc/ssl/etcd/ssl/ca-key.pem' };
  expect([...new Set(requests.map((request) => request.signer))]).toEqual([signer]);
  expect(assessment.findings[0].id).toBe('retired');
});

it.each([
  ['1', 'assessment.hosts[0].etcd[0].held', (first) => (first.assessment.hosts[0].etcd[0].held = 'no')],
  ['1', 'plan.steps[1].action.kind', (first) => (first.plan.steps[1].action.kind = 'guess')],
  ['1', 'plan.steps[1].action', (first) => delete first.plan.steps[1].action],
  ['1', 'plan', (first) => (first.plan = null)],
  ['1', 'version', (first) => (first.version = 0)],
  ['2', 'kind', (_, second) => delete second.kind],
  ['2', 'type', (_, second) => (second.type = 'guess')],
])('names line %s and the field %s where they are damaged', (line, field, damage) => {
  expect(() => open(edited('rebuild', damage))).toThrow(`Line ${line} of a.jsonl is damaged at ${field}. `);
});

it('reads a figure that was NaN, and refuses a line that a newer release added', () => {
  open(edited('rebuild', (first) => (first.assessment.hosts[0].system.freeBytes = NaN)));
  expect(() => open(`${textOf('killed')}{"type":"new","version":99}\n`)).toThrow('newer Requorum');
});

it('only appends to an old file, which opens wherever a crash cuts it, and tells of the timer that was left', async () => {
  const home = mkdtempSync(join(tmpdir(), 'requorum-'));
  vi.stubEnv('REQUORUM_HOME', home);
  const old = textOf('killed');
  const [{ run }] = open(old);
  const file = join(home, 'runs', `${run}.jsonl`);
  mkdirSync(join(home, 'runs'));
  writeFileSync(file, old);
  appendFileSync(file, '{"type":"step-sta');

  const journal = Journal.reopen(run, () => {});
  journal.append({ type: 'pass-started', kind: 'resume' });
  journal.append({ type: 'note', text: 'back' });
  await journal.close();

  const text = readFileSync(file, 'utf8');
  expect(text.startsWith(old)).toBe(true);
  for (let end = old.length; end < text.length; end += 20) foldJournal(open(text.slice(0, end)));
  for (const state of [journal.state, foldJournal(await readJournal(run))]) {
    expect(state.passes.map(({ kind }) => kind)).toEqual(['recover', 'resume']);
    expect(state.steps.get('etcd/settle/n1').step.action.kind).toBe('restart');
    expect(openFollowUps(state).filter(({ text }) => text.includes('left a timer on n1'))).toHaveLength(1);
  }
  const finished = foldJournal(parseJournal(textOf('rebuild'), 'a.jsonl', true));
  expect(JSON.stringify(openFollowUps(finished))).not.toContain('timer');
});
