import type { Outcome } from '../journal/events';
import { hasTouched, isUndoing, openFollowUps, type RunState, type StepState } from '../journal/fold';
import { lossInWords, lossOf } from '../journal/loss';
import { movesOf } from '../journal/moves';
import { summarize } from '../journal/summary';
import { countOf, formatDuration, stepLabel } from '../words';
import { findingBlocks, hostBlocks, quorumText } from './diagnosis';
import { code, facts, group, paragraph, table, type Block, type Document } from './document';
import { outageInWords } from './outage';
import { choiceBlocks, comparisonBlock, followUpBlocks, memberSides, riskBlocks } from './plan';
import { cleanUpInWords, observedInWords, statusOf } from './standing';
import { attemptsOf, timelineBlocks, took, type TimedAttempt } from './timeline';
import { between, dateTime, NONE, STEP_STATUSES } from './wording';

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
  const notes = state.notes.map(({ at, text }) => [dateTime(at), text]);
  const followUps = openFollowUps(state);
  const loss = lossOf(state);
  const urgent = followUps.filter((followUp) => followUp.urgent);
  return {
    kind: 'Recovery report',
    title: assessment.inventory.name,
    status: statusOf(summarize(state)),
    lead: [
      ...(urgent.length ? [group('Do this now', followUpBlocks(urgent), 'bad')] : []),
      paragraph(result(state)),
      ...facts({
        'Last seen': observedInWords(state),
        'Clean-up': cleanUpInWords(state),
        Cause: assessment.findings.find(({ severity }) => severity !== 'warning')?.summary,
        Plan: [plan.title, ' · ', { code: plan.id }],
        Outage: outageInWords(state),
        Data: loss
          ? lossInWords(loss)
          : plan.losesData && !state.undone
            ? 'The plan drops data that is known to exist.'
            : null,
        Steps: tally([...state.steps.values()]),
        'Left to do': followUps.length ? countOf(followUps.length, 'follow-up') : null,
        Time: `${dateTime(state.createdAt)}, ${formatDuration(between(state.createdAt, state.updatedAt))} to the last event`,
        Run: [{ code: state.run }, ` by ${state.operator}`],
      }),
      ...problemBlocks(state),
      ...moveBlocks(state),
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
      { title: 'Backups', blocks: backupBlocks(state) },
      { title: 'Notes', blocks: table(['Time', 'Note'], notes) },
      { title: 'Hosts before the run', blocks: hostBlocks(assessment) },
    ],
  };
}

function result(state: RunState): string {
  if (state.undone) return `The run's changes were undone${hasTouched(state) ? ', but for the skipped steps' : ''}.`;
  const subject = isUndoing(state) ? 'undo' : 'run';
  if (!state.outcome) {
    const paused = state.paused && state.steps.get(state.paused.step)?.step;
    return `The ${subject} has not ended: ${paused ? `it was last paused at "${stepLabel(paused)}"` : 'it is under way, or was interrupted'}.`;
  }
  if (subject === 'undo') return "An undo was tried. Some or all of the run's changes are still in place.";
  const stopped = state.outcome !== 'healthy' && state.outcome !== 'recovered';
  return RESULTS[state.outcome] + (stopped && !hasTouched(state) ? ' Nothing was changed.' : '');
}

function moveBlocks(state: RunState): Block[] {
  const blocks = movesOf(state).flatMap(({ text, command }) => [paragraph(text), ...code('sh', [command])]);
  return blocks.length > 0 ? [group('Ways on, the best first', blocks)] : [];
}

function backupBlocks({ backups, steps, plan }: RunState): Block[] {
  const rows = backups.map(({ host, what, path }) => [host, what, { code: path }]);
  const isCutOff = [...steps.values()].some(({ touched, status }) => touched && ['running', 'failed'].includes(status));
  const more = paragraph('A step that did not end may have set more aside, under ', { code: plan.asideFolder }, '.');
  return [...table(['Host', 'What', 'Where'], rows), ...(isCutOff ? [more] : [])];
}

function problemBlocks(state: RunState): Block[] {
  const { problem } = state.cleanUp ?? state;
  if (!problem) return [];
  const sentences = [problem.message, problem.advice].flatMap((text) => (text ? [paragraph(text)] : []));
  return [group(`Why ${state.cleanUp ? 'the clean-up' : 'it'} stopped`, sentences, 'warn')];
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
