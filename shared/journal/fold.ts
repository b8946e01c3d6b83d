import { RequorumError, type Problem } from '../errors';
import type { Assessment, Choices, ConnectOptions, EtcdCluster, FollowUp, Plan, Step } from '../model';
import type { Gone, JournalEvent, Move, Outcome, PassKind, StepResult } from './events';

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
  without?: Gone;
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
  /** Null while it is running or was interrupted. A later clean-up leaves it alone, and an undo makes it `partial`. */
  outcome: Outcome | null;
  problem: Problem | null;
  /** An undo has run to its end. */
  undone: boolean;
  /** Set while the last pass is the clean-up of a run that had recovered. Its outcome is null until it ends. */
  cleanUp: { outcome: Outcome | null; problem: Problem | null } | null;
  /** As stored with the last ending or failure. `movesOf` has them for any state. */
  moves: Move[] | null;
  paused: EventOf<'paused'> | null;
  /** The clusters as last seen. */
  clusters: EtcdCluster[];
  /** When that was. Null if no watcher has seen them. */
  observedAt: string | null;
  /** The main cluster's quorum, each time that it was observed. */
  quorums: { at: string; quorum: EtcdCluster['quorum'] }[];
  serviceRestoredAt: string | null;
  /** Less those that an undo has put back. */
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
    undone: false,
    cleanUp: null,
    moves: null,
    paused: null,
    clusters: assessment.clusters,
    observedAt: null,
    quorums: [],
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
      startPass(state, event);
      break;
    case 'pass-ended':
      endPass(state, event);
      break;
    case 'paused':
      state.paused = event;
      state.moves = event.moves ?? null;
      break;
    case 'continued':
      state.paused = state.moves = null;
      break;
    case 'observed':
      observe(state, event);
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

function startPass(state: RunState, { kind, at, without }: EventOf<'pass-started'>): void {
  state.passes.push({ kind, startedAt: at, endedAt: null, outcome: null, ...(without && { without }) });
  state.cleanUp = kind === 'resume' && state.outcome === 'recovered' ? { outcome: null, problem: null } : null;
  if (!state.cleanUp) state.outcome = state.problem = null;
  state.paused = state.moves = null;
  state.undone = false;
  for (const step of state.steps.values()) {
    if (step.status === 'running') Object.assign(step, { status: 'failed', reason: 'It was interrupted.' });
  }
}

function endPass(state: RunState, { at, outcome, problem, moves }: EventOf<'pass-ended'>): void {
  Object.assign(state.passes.at(-1) ?? {}, { endedAt: at, outcome });
  Object.assign(state.cleanUp ?? state, { outcome, problem });
  state.paused = null;
  state.moves = moves ?? null;
  state.undone = isUndoing(state) && outcome === 'recovered';
  if (state.undone) state.outcome = 'partial';
}

function observe(state: RunState, { at, clusters, watched }: EventOf<'observed'>): void {
  state.clusters = clusters;
  if (!watched) return;
  state.observedAt = at;
  state.quorums.push({ at, quorum: clusters.find(({ key }) => key === 'main')?.quorum ?? 'unknown' });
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
      if (event.result === 'unchanged' && step.attempts.slice(0, -1).every(({ result }) => result === 'skipped')) {
        step.touched = false;
      }
      if (pass === 'undo' && event.result === 'done') {
        Object.assign(step, { status: 'not-started', reason: 'It was undone.', touched: false });
        dropBackups(state, event.step);
      }
  }
}

/** What the step had set aside is back in its place. What the undo itself set aside stays listed. */
function dropBackups(state: RunState, step: string): void {
  const undoBegan = state.passes.find(({ kind }) => kind === 'undo')?.startedAt ?? '';
  state.backups = state.backups.filter((backup) => backup.step !== step || backup.at > undoBegan);
}

export function isUndoing({ passes }: RunState): boolean {
  return passes.at(-1)?.kind === 'undo';
}

/** The last pass is running, or was interrupted. */
export function isPassOpen({ passes }: RunState): boolean {
  return !passes.at(-1)?.endedAt;
}

export function hasTouched({ steps }: RunState): boolean {
  return [...steps.values()].some((step) => step.touched);
}

/** What a resume would do. Once the run has recovered, that is only its clean-up. */
export function stepsLeft({ steps, outcome }: RunState): StepState[] {
  const left = [...steps.values()].filter(({ status }) => status !== 'done' && status !== 'unchanged');
  return outcome === 'recovered' ? left.filter(({ step }) => step.optional && (!step.skip || step.followUp)) : left;
}

/** What is still left for the operator, urgent things first. */
export function openFollowUps(state: RunState): FollowUp[] {
  const steps = [...state.steps.values()];
  if (!hasTouched(state)) return [];
  if (state.undone) return urgentFirst(steps.flatMap(({ touched, followUps }) => (touched ? followUps : [])));
  const fromSteps = steps.flatMap(({ step, status, followUps }) => {
    const isOpen = status === 'skipped' || (step.optional && (status === 'failed' || status === 'running'));
    return isOpen && step.followUp ? [step.followUp, ...followUps] : followUps;
  });
  // Days later, a bare resume would mean another run.
  const named = (followUp: FollowUp): FollowUp =>
    followUp.command === 'requorum resume' ? { ...followUp, command: `requorum resume ${state.run}` } : followUp;
  return urgentFirst([...fromSteps, ...state.plan.followUps].map(named));
}

function urgentFirst(followUps: FollowUp[]): FollowUp[] {
  return followUps.sort((a, b) => Number(b.urgent) - Number(a.urgent));
}
