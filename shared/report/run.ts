import type { Outcome } from '../journal/events';
import { hasTouched, openFollowUps, type RunState, type StepState } from '../journal/fold';
import { lossInWords, lossOf } from '../journal/loss';
import { countOf, formatDuration, stepLabel } from '../words';
import { findingBlocks, hostBlocks, quorumText } from './diagnosis';
import { facts, group, paragraph, table, type Block, type Document } from './document';
import { choiceBlocks, comparisonBlock, followUpBlocks, memberSides, riskBlocks } from './plan';
import { attemptsOf, outageOf, timelineBlocks, took, type TimedAttempt } from './timeline';
import { between, clock, dateTime, NONE, OUTCOMES, STEP_STATUSES } from './wording';

const RESULTS: Record<Outcome, string> = {
  healthy: 'The cluster is healthy, and needed no repair.',
  recovered: 'The cluster was recovered.',
  partial: 'The run ended with part of its work left to do.',
  refused: 'The run was refused.',
  failed: 'The run failed.',
};

export function runDocument(state: RunState): Document {
  const summary = runSummaryDocument(state);
  const transcript = { title: 'Transcript', blocks: attemptsOf(state).map(attemptBlock) };
  return { ...summary, sections: [...summary.sections, transcript] };
}

/** All but the transcript, which can be very long, and which the window shows on the Run screen. */
export function runSummaryDocument(state: RunState): Document {
  const { assessment, choices, plan } = state;
  const backups = state.backups.map(({ host, what, path }) => [host, what, { code: path }]);
  const notes = state.notes.map(({ at, text }) => [dateTime(at), text]);
  const followUps = openFollowUps(state);
  const loss = lossOf(state);
  const urgent = followUps.filter((followUp) => followUp.urgent);
  return {
    kind: 'Recovery report',
    title: assessment.inventory.name,
    status: wasUndone(state) ? { status: 'Undone', tone: 'quiet' } : OUTCOMES[state.outcome ?? 'unfinished'],
    lead: [
      ...(urgent.length ? [group('Do this now', followUpBlocks(urgent), 'bad')] : []),
      paragraph(result(state)),
      ...problemBlocks(state),
      ...facts({
        Cause: assessment.findings.find(({ severity }) => severity !== 'warning')?.summary,
        Plan: [plan.title, ' · ', { code: plan.id }],
        Outage: outageText(state),
        Data: loss ? lossInWords(loss) : plan.losesData ? 'The plan drops data that is known to exist.' : null,
        Steps: tally([...state.steps.values()]),
        'Left to do': followUps.length ? countOf(followUps.length, 'follow-up') : null,
        Time: `${dateTime(state.createdAt)}, ${formatDuration(between(state.createdAt, state.updatedAt))} to the last event`,
        Run: [{ code: state.run }, ` by ${state.operator}`],
      }),
    ],
    sections: [
      { title: 'Timeline', blocks: timelineBlocks(state) },
      {
        title: 'Findings',
        blocks: [paragraph(`Before the run: ${assessment.headline}`), ...findingBlocks(assessment)],
      },
      { title: 'Choices', blocks: choiceBlocks(choices) },
      { title: 'What may be lost', blocks: riskBlocks(plan) },
      { title: 'Before and after', blocks: beforeAndAfter(state) },
      { title: 'Skipped steps', blocks: stepsTable(state, ['skipped']) },
      { title: 'Steps not completed', blocks: stepsTable(state, ['failed', 'running', 'not-started']) },
      { title: 'Open follow-ups', blocks: followUps.length ? followUpBlocks(followUps) : [paragraph('None.')] },
      { title: 'Backups', blocks: table(['Host', 'What', 'Where'], backups) },
      { title: 'Notes', blocks: table(['Time', 'Note'], notes) },
      { title: 'Hosts before the run', blocks: hostBlocks(assessment) },
    ],
  };
}

function wasUndone(state: RunState): boolean {
  return state.outcome !== null && state.passes.at(-1)?.kind === 'undo' && !hasTouched(state);
}

function result(state: RunState): string {
  if (wasUndone(state)) return "The run's changes were undone.";
  const subject = state.passes.at(-1)?.kind === 'undo' ? 'undo' : 'run';
  if (!state.outcome) {
    const paused = state.paused && state.steps.get(state.paused.step)?.step;
    return `The ${subject} has not ended: ${paused ? `it was last paused at "${stepLabel(paused)}"` : 'it is under way, or was interrupted'}.`;
  }
  if (subject === 'undo') return "An undo was tried. Some or all of the run's changes are still in place.";
  const stopped = state.outcome !== 'healthy' && state.outcome !== 'recovered';
  return RESULTS[state.outcome] + (stopped && !hasTouched(state) ? ' Nothing was changed.' : '');
}

function problemBlocks({ problem }: RunState): Block[] {
  if (!problem) return [];
  const sentences = [problem.message, problem.advice].flatMap((text) => (text ? [paragraph(text)] : []));
  return [group('Why it stopped', sentences, 'warn')];
}

function outageText(state: RunState): string | null {
  const outage = outageOf(state);
  if (!outage) return null;
  if (!outage.to) return 'Not seen to end';
  const start = outage.since === 'run' ? 'the run stopped etcd' : 'it was diagnosed';
  return `Ended at ${clock(outage.to)} UTC, ${formatDuration(between(outage.from, outage.to))} after ${start}`;
}

function tally(steps: StepState[]): string {
  const counts = Object.entries(STEP_STATUSES).flatMap(([key, { status }]) => {
    const count = steps.filter((step) => step.status === key).length;
    return count ? [`${count} ${status.toLowerCase()}`] : [];
  });
  return counts.join(', ');
}

function beforeAndAfter(state: RunState): Block[] {
  // The fold keeps the diagnosis's clusters until they are observed again. They must not pass for the result.
  if (state.clusters === state.assessment.clusters) return [paragraph('The cluster was not observed again.')];
  return state.assessment.clusters.flatMap((before) => {
    const after = state.clusters.find(({ key }) => key === before.key);
    return after ? [comparisonBlock(before, memberSides(after), quorumText(after))] : [];
  });
}

function stepsTable(state: RunState, statuses: StepState['status'][]): Block[] {
  const steps = [...state.steps.values()].filter(({ status }) => statuses.includes(status));
  return table(
    ['Step', 'Host', 'Status', 'Reason'],
    steps.map(({ step, status, reason, advice, waiting }) => [
      step.title,
      step.host ?? NONE,
      STEP_STATUSES[status],
      [reason ?? (waiting && `Waiting for ${waiting.what}.`), advice].filter(Boolean).join(' ') || NONE,
    ]),
  );
}

function attemptBlock(attempt: TimedAttempt): Block {
  const { step, label, pass, startedAt, status, reason, log } = attempt;
  const lines = log.map(({ at, host, kind, text }) => ({
    time: at.slice(11, 23),
    kind,
    text: (host && host !== step.host ? `[${host}] ` : '') + text.trimEnd(),
  }));
  const details = `${dateTime(startedAt)} · ${took(attempt)}`;
  return group(
    [pass === 'undo' ? 'Undo: ' : '', label, ' ', status],
    [
      { type: 'paragraph', text: [{ code: step.id }, ` · ${details}`], quiet: true },
      ...(reason ? [paragraph(reason)] : []),
      ...(lines.length ? [{ type: 'transcript', lines } as const] : []),
    ],
  );
}
