import { describe, expect, test } from 'vitest';
import { foldJournal } from '../journal/fold';
import { lostQuorum, lostQuorumJournal } from '../testing/lost-quorum';
import { anAssessment, aPlan, secondsIn } from '../testing/scenario';
import { renderDiagnosis, renderReport, renderRunbook } from '.';

const journal = lostQuorumJournal();
const report = (events, format = 'md') => renderReport(foldJournal(events), format);
const until = (type, step?) =>
  journal.slice(0, journal.findIndex((event) => event.type === type && (!step || event.step === step)) + 1);
const later = (...bodies) => bodies.map((body, index) => ({ ...body, at: secondsIn(86_400 + index) }));
const ended = (outcome, problem = null) => ({ type: 'pass-ended', outcome, problem });

describe.each(['md', 'html'])('as %s', (format) => {
  const text = report(journal, format);

  test('urgent follow-ups lead, and the transcript comes last', () => {
    const marks = [
      'Keep n1 off',
      'The cluster was recovered.',
      'Outage, until 03:07:44',
      'n4 takes its place',
      'never reached n2',
      'n1 is gone and does not answer.',
      '/var/lib/requorum/etcd',
      'Opened port 2380',
      'systemctl stop etcd',
    ];
    const places = marks.map((mark) => text.indexOf(mark));
    expect(places).not.toContain(-1);
    expect(places).toEqual([...places].sort((a, b) => a - b));
  });

  test('a failed attempt stays on record after its retry', () => {
    expect(text.match(/etcdctl member add n5/g)).toHaveLength(2);
    expect(text).toContain('n5 cannot reach n2 on port 2380.');
  });
});

test('at every point of a run, the JSON has only the fixed values, and nothing claims success', () => {
  for (let length = 1; length < journal.length; length++) {
    const events = journal.slice(0, length);
    const { outcome, steps } = JSON.parse(report(events, 'json'));
    expect(outcome).toBe('partial');
    for (const { status } of steps) expect(['done', 'unchanged', 'skipped', 'failed', 'not-started']).toContain(status);
    for (const format of ['md', 'html']) expect(report(events, format)).not.toMatch(/recovered|undefined|NaN|null/i);
  }
});

test('the JSON of a finished run', () => {
  expect(JSON.parse(report(journal, 'json'))).toMatchObject({
    run: '20260314-030741-prod-eu',
    outcome: 'recovered',
    steps: expect.arrayContaining([
      expect.objectContaining({
        id: 'etcd/fence/n1',
        host: 'n1',
        status: 'skipped',
        reason: 'n1 is gone and does not answer.',
      }),
    ]),
    followUps: [{ host: 'n1', urgent: true }, { host: 'n3' }],
  });
});

test('an outage that has not ended, and a cluster that was not seen again, are said to be so', () => {
  const text = report(until('step-ended'));
  expect(text).toContain('Outage, not over');
  expect(text).toContain('The cluster was not observed again.');
});

test('a refusal says why, and whether anything was changed', () => {
  const refusal = later(ended('refused', { kind: 'refused', message: 'n1 answers again.', advice: 'Plan again.' }));
  expect(report([...until('pass-started'), ...refusal])).toMatch(
    /Nothing was changed\.[^]*n1 answers again\.[^]*Plan again\./,
  );
  expect(report([...until('step-changing'), ...refusal])).not.toContain('Nothing was changed');
});

test('a resume has its own chart, and the interrupted attempt does not stretch to it', () => {
  const resume = later({ type: 'pass-started', kind: 'resume' }, { type: 'step-started', step: 'etcd/stop/n2' });
  const text = report([...until('log'), ...resume]);
  expect(text).toContain('Stop etcd on n2 (interrupted, 0.6 s)');
  expect(text).toContain('Resumed, 2026-03-15 03:07:00 UTC');
});

test('a restore over a serving cluster counts the outage from the stop', () => {
  const [created, ...rest] = structuredClone(journal);
  created.assessment = anAssessment({ n2: 'serving' });
  expect(report([created, ...rest])).not.toContain('Outage');
  created.plan.strategy = 'restore';
  created.plan.steps[0].action = { kind: 'stop', member: { cluster: 'main' } };
  expect(report([created, ...rest])).toContain('Ended at 03:07:44 UTC, 3.7 s after the run stopped etcd');
});

test('an undone run is not called recovered', () => {
  const step = 'etcd/stop/n2';
  const undo = later(
    { type: 'pass-started', kind: 'undo' },
    { type: 'step-started', step },
    { type: 'step-ended', step, result: 'done', reason: null, advice: null },
    ended('recovered'),
  );
  const text = report([...until('step-ended'), ...undo]);
  expect(text).toContain("The run's changes were undone.");
  expect(text).not.toMatch(/recovered/i);
});

test.each(['md', 'html', 'json'])(
  '%s holds no connection option, and every one of 200,000 lines',
  (format) => {
    const [created, ...rest] = until('step-started');
    const log = Array.from({ length: 200_000 }, () => ({
      type: 'log',
      step: 'etcd/stop/n2',
      host: 'n2',
      kind: 'output',
      text: 'a-line',
      at: secondsIn(50),
    }));
    const text = report([{ ...created, connect: { extraVars: ['password=canary'] } }, ...rest, ...log], format);
    expect(text.includes('canary')).toBe(false);
    expect(text.match(/a-line/g).length).toBe(200_000);
    expect(text.length).toBeLessThan(200_000 * 200);
  },
  60_000,
);

test('a diagnosis', () => {
  const json = JSON.parse(renderDiagnosis(lostQuorum.assessment, 'json'));
  expect(json.hosts[0]).toMatchObject({ name: 'n1', state: 'unreachable' });
  expect(json.findings[0]).toMatchObject({
    id: 'quorum-lost',
    severity: 'critical',
    hosts: ['n1', 'n2', 'n3'],
    evidence: [{ host: 'n2' }],
  });
  expect(renderDiagnosis(lostQuorum.assessment, 'md')).toContain('**Quorum lost** 1 of 3 voters up, 2 needed');
  expect(renderDiagnosis(anAssessment({ n1: 'serving' }), 'html')).toContain('Nothing is wrong.');
});

test('a runbook has guards, commands, diffs, skips and the way back', () => {
  const text = renderRunbook(lostQuorum.assessment, lostQuorum.choices, lostQuorum.plan);
  for (const part of [
    'n1 and n3 are still silent.',
    '```sh\nsystemctl stop etcd\n```',
    '+ETCD_INITIAL_CLUSTER_STATE=existing',
    '**Will be skipped:** n1 is gone',
    '**Way back:** Start etcd again.',
  ]) {
    expect(text).toContain(part);
  }
  const refused = renderRunbook(lostQuorum.assessment, { gone: [] }, aPlan([], { refusals: ['n1 is alive.'] }));
  expect(refused).toMatch(/Cannot run yet[^]*n1 is alive\./);
});
