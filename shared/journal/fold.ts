import { RequorumError, type Problem } from '../errors';
import type { Assessment, Choices, ConnectOptions, EtcdCluster, FollowUp, Plan, Step } from '../model';
import type { JournalEvent, Outcome, PassKind, StepResult } from './events';

type EventOf<Type> = Extract<JournalEvent, { type: Type }>;
export type LogEntry = EventOf<'log'>;

export interface Attempt {
  pass: PassKind;
  startedAt: string;
  endedAt: string | null;
  /** Null while it runs, or if it was interrupted. */
  result: StepResult | null;
  reason: string | null;
  log: LogEntry[];
}

export interface StepState {
  step: Step;
  status: StepResult | 'running' | 'not-started';
  reason: string | null;
  advice: string | null;
  waiting: { what: string; progress: number | null } | null;
  /** It began a change that has not been undone. */
  touched: boolean;
  followUps: FollowUp[];
  attempts: Attempt[];
}

interface Pass {
  kind: PassKind;
  startedAt: string;
  endedAt: string | null;
  outcome: Outcome | null;
}

export interface RunState {
  run: string;
  createdAt: string;
  updatedAt: string;
  operator: string;
  connect: ConnectOptions;
  /** The state before the run. */
  assessment: Assessment;
  choices: Choices;
  plan: Plan;
  /** In the plan's order. */
  steps: Map<string, StepState>;
  passes: Pass[];
  /** Null while a pass is open: it is running, or was interrupted. */
  outcome: Outcome | null;
  problem: Problem | null;
  paused: EventOf<'paused'> | null;
  /** The clusters as last seen. */
  clusters: EtcdCluster[];
  serviceRestoredAt: string | null;
  backups: EventOf<'backup'>[];
  /** Their places, as "host:path". A step that is tried again reports its backup again. */
  backupPlaces: Set<string>;
  revisions: EventOf<'revision'>[];
  notes: EventOf<'note'>[];
  log: LogEntry[];
}

export function foldJournal([first, ...rest]: readonly JournalEvent[]): RunState {
  if (first?.type !== 'run-created') throw new RequorumError('input', 'This file is not the journal of a run.');
  const { run, operator, connect, assessment, choices, plan, at } = first;
  const state: RunState = {
    run,
    operator,
    connect,
    assessment,
    choices,
    plan,
    createdAt: at,
    updatedAt: at,
    steps: new Map(plan.steps.map((step) => [step.id, notStarted(step)])),
    passes: [],
    outcome: null,
    problem: null,
    paused: null,
    clusters: assessment.clusters,
    serviceRestoredAt: null,
    backups: [],
    backupPlaces: new Set(),
    revisions: [],
    notes: [],
    log: [],
  };
  for (const event of rest) applyEvent(state, event);
  return state;
}

function notStarted(step: Step): StepState {
  return {
    step,
    status: 'not-started',
    reason: null,
    advice: null,
    waiting: null,
    touched: false,
    followUps: [],
    attempts: [],
  };
}

/** Changes `state` in place, so that a long run costs no more per event than a short one. */
export function applyEvent(state: RunState, event: JournalEvent): void {
  state.updatedAt = event.at;
  switch (event.type) {
    case 'run-created':
      break;
    case 'pass-started':
      state.passes.push({ kind: event.kind, startedAt: event.at, endedAt: null, outcome: null });
      state.outcome = state.problem = state.paused = null;
      for (const step of state.steps.values()) {
        if (step.status === 'running') Object.assign(step, { status: 'failed', reason: 'It was interrupted.' });
      }
      break;
    case 'pass-ended':
      Object.assign(state.passes.at(-1) ?? {}, { endedAt: event.at, outcome: event.outcome });
      Object.assign(state, { outcome: event.outcome, problem: event.problem, paused: null });
      break;
    case 'paused':
      state.paused = event;
      break;
    case 'continued':
      state.paused = null;
      break;
    case 'observed':
      state.clusters = event.clusters;
      break;
    case 'service-restored':
      state.serviceRestoredAt ??= event.at;
      break;
    case 'backup':
      if (!state.backupPlaces.has(`${event.host}:${event.path}`)) state.backups.push(event);
      state.backupPlaces.add(`${event.host}:${event.path}`);
      break;
    case 'revision':
      state.revisions.push(event);
      break;
    case 'note':
      state.notes.push(event);
      break;
    default:
      applyStepEvent(state, event);
  }
}

type StepEvent = EventOf<'step-started' | 'step-changing' | 'log' | 'waiting' | 'follow-up' | 'step-ended'>;

function applyStepEvent(state: RunState, event: StepEvent): void {
  const step = state.steps.get(event.step);
  if (!step) throw new RequorumError('input', `The journal mentions step "${event.step}", which its plan lacks.`);
  const pass = state.passes.at(-1)?.kind ?? 'recover';
  switch (event.type) {
    case 'step-started':
      step.attempts.push({ pass, startedAt: event.at, endedAt: null, result: null, reason: null, log: [] });
      Object.assign(step, { status: 'running', reason: null, advice: null, followUps: [] });
      break;
    case 'step-changing':
      step.touched = true;
      break;
    case 'log':
      step.attempts.at(-1)?.log.push(event);
      state.log.push(event);
      break;
    case 'waiting':
      step.waiting = { what: event.what, progress: event.progress };
      break;
    case 'follow-up':
      step.followUps.push(event.followUp);
      break;
    case 'step-ended':
      Object.assign(step.attempts.at(-1) ?? {}, { endedAt: event.at, result: event.result, reason: event.reason });
      Object.assign(step, { status: event.result, reason: event.reason, advice: event.advice, waiting: null });
      if (event.result === 'unchanged' && step.attempts.length === 1) step.touched = false;
      if (pass === 'undo' && event.result === 'done') {
        Object.assign(step, { status: 'not-started', reason: 'It was undone.', touched: false });
      }
  }
}

export function hasTouched({ steps }: RunState): boolean {
  return [...steps.values()].some((step) => step.touched);
}

/** What a resume would do. */
export function stepsLeft({ steps }: RunState): StepState[] {
  return [...steps.values()].filter(({ status }) => status !== 'done' && status !== 'unchanged');
}

/** What is still left for the operator, urgent things first. */
export function openFollowUps(state: RunState): FollowUp[] {
  const steps = [...state.steps.values()];
  if (!hasTouched(state)) return [];
  const fromSteps = steps.flatMap(({ step, status, followUps }) => {
    const undone = status === 'skipped' || (status === 'failed' && step.optional);
    return undone && step.followUp ? [step.followUp, ...followUps] : followUps;
  });
  // Days later, a bare resume would mean another run.
  const named = (followUp: FollowUp): FollowUp =>
    followUp.command === 'requorum resume' ? { ...followUp, command: `requorum resume ${state.run}` } : followUp;
  return [...fromSteps, ...state.plan.followUps].map(named).sort((a, b) => Number(b.urgent) - Number(a.urgent));
}

export interface RunSummary {
  run: string;
  cluster: string;
  title: string;
  createdAt: string;
  /** Null if it is running or was interrupted. */
  outcome: Outcome | null;
  /** It changed something and did not finish, or it skipped steps that could still be done. */
  resumable: boolean;
}

export function summarize(state: RunState): RunSummary {
  const unfinished = stepsLeft(state).length > 0;
  return {
    run: state.run,
    cluster: state.assessment.inventory.name,
    title: state.plan.title,
    createdAt: state.createdAt,
    outcome: state.outcome,
    resumable: state.passes.at(-1)?.kind !== 'undo' && (state.outcome === null || (unfinished && hasTouched(state))),
  };
}
