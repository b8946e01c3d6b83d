import { verdictOf } from '../../shared/diagnosis/verdict';
import type { JournalEvent, Move, Outcome } from '../../shared/journal/events';
import { foldJournal, openFollowUps, stepsLeft, type RunState } from '../../shared/journal/fold';
import type { RunSummary } from '../../shared/journal/summary';
import { Impasse, movesOf, planMove } from '../../shared/journal/moves';
import { observedOf } from '../../shared/journal/observed';
import { canRun, choicesNeeded, type Plan, type Step } from '../../shared/model';
import { quorumInWords } from '../../shared/queries/quorum';
import { renderDiagnosis, renderReport, renderRunbook, type ReportFormat } from '../../shared/report';
import { stepLabel } from '../../shared/words';
import { createEngine } from '../run/create-engine';
import type { Engine } from '../run/engine';
import { toChoices, toConnectOptions, type ChoiceFlags, type ConnectFlags } from './options';
import { askInTerminal, confirm, hasTerminal, print, printDocument, printJson, say } from './terminal';
import { diagnosisText, inventoryText, movesText, outcomeText, planText } from './text';

export interface Flags extends ConnectFlags, ChoiceFlags {
  json?: boolean;
  yes?: boolean;
  plan?: string;
  format?: ReportFormat;
}

/** Each command resolves to the exit status. */
type Handler = (engine: Engine, flags: Flags, run?: string) => Promise<number>;

const EXIT: Record<Outcome, number> = { healthy: 0, recovered: 0, partial: 1, failed: 1, refused: 3 };
const STRAIGHT_THROUGH = { stepByStep: false, pauseOnFailure: false };

function showProgress(): (event: JournalEvent) => void {
  const opened = new Date().toISOString();
  const steps = new Map<string, Step>();
  let quorum = '';
  return (event) => {
    if (event.type === 'run-created') for (const step of event.plan.steps) steps.set(step.id, step);
    // A resumed run replays its past first.
    const main = event.type === 'observed' && event.at >= opened && event.clusters.find(({ key }) => key === 'main');
    if (main && main.quorum !== 'unknown' && main.quorum !== quorum) {
      if (quorum) say(`observed  quorum ${main.quorum}: ${quorumInWords(main)}`);
      quorum = main.quorum;
    }
    const step = 'step' in event && event.at >= opened && steps.get(event.step);
    if (step && event.type === 'step-ended') say(`${event.result.padEnd(9)} ${stepLabel(step)}`);
    if (step && event.type === 'waiting' && event.progress === null) say(`waiting   for ${event.what}`);
  };
}

function planJson(plan: Plan): object {
  return { ...plan, choicesNeeded: choicesNeeded(plan) };
}

function finish(state: RunState, flags: Flags): number {
  if (flags.json) printDocument(renderReport(state, 'json'));
  (flags.json ? say : print)(`\n${outcomeText(state)}`);
  // The status tells how this command did. The run's own outcome differs after an undo or a clean-up.
  return EXIT[state.passes.at(-1)?.outcome ?? 'partial'];
}

function finishRefused(
  run: string | null,
  steps: readonly Step[],
  reason: string,
  flags: Flags,
  more: { moves: Move[]; [field: string]: unknown },
): number {
  say([reason, ...(reason === NOT_APPROVED ? [] : movesText(more.moves))].join('\n\n'));
  const notStarted = steps.map(({ id, host }) => ({ id, host, status: 'not-started', reason }));
  if (flags.json)
    printJson({ run, outcome: 'refused', reason, steps: notStarted, followUps: [], observed: null, ...more });
  return EXIT.refused;
}

const NOT_APPROVED = 'Nothing was changed. Approve with --yes, or answer yes in a terminal.';

async function isApproved(question: string, flags: Flags): Promise<boolean> {
  return flags.yes === true || (hasTerminal() && (await confirm(question)));
}

/** The first Ctrl-C lets the running steps end. The second ends the process, which a resume also survives. */
function stopOnInterrupt(engine: Engine): void {
  process.once('SIGINT', () => {
    try {
      engine.command({ kind: 'stop' });
      say('Stopping once the running steps end.');
    } catch {
      // No step is running, as while a resume still connects, so there is nothing to wait for.
      process.kill(process.pid, 'SIGINT');
    }
  });
}

async function latest(engine: Engine, flags: Flags, preferred: (run: RunSummary) => boolean): Promise<string> {
  const runs = await engine.listRuns();
  const run = runs.find(preferred) ?? runs[0];
  if (run) return run.run;
  const advice = '"requorum recover" starts one. It also finishes, from the hosts, a run that has no journal here.';
  const problem = { kind: 'input', message: 'There is no run yet on this machine.', advice } as const;
  throw new Impasse(problem, [planMove(toConnectOptions(flags))]);
}

/** A refused attempt in between must not hide the run that did the work. */
const didWork = ({ outcome, resumable }: RunSummary): boolean =>
  resumable || (outcome !== 'refused' && outcome !== 'healthy');

function reopening(kind: 'resume' | 'undo'): Handler {
  return async (engine, flags, given) => {
    const run = given ?? (await latest(engine, flags, didWork));
    const state = foldJournal(await engine.readRun(run));
    const states = kind === 'undo' ? [...state.steps.values()].filter(({ touched }) => touched) : stepsLeft(state);
    const affected = states.map(({ step }) => step);
    // A clean-up that cannot start leaves the run recovered.
    const isCleanUp = kind === 'resume' && state.outcome === 'recovered';
    const standing = {
      observed: observedOf(state),
      followUps: openFollowUps(state),
      ...(isCleanUp && { outcome: state.outcome }),
    };
    if (!flags.yes) {
      const lines = affected.map((step) => `  ${stepLabel(step)}${kind === 'undo' ? `. ${step.undo}` : ''}`);
      say([`Run ${run}: ${state.plan.title}. Steps to ${kind === 'undo' ? 'undo' : 'do'}:`, ...lines].join('\n'));
    }
    if (!(await isApproved(kind === 'undo' ? 'Undo them?' : 'Go on?', flags))) {
      return finishRefused(run, affected, NOT_APPROVED, flags, { ...standing, moves: movesOf(state) });
    }
    const connect = toConnectOptions(flags);
    if (kind === 'resume') stopOnInterrupt(engine);
    try {
      const { remove: gone = [], confirmOff, acceptDataLoss } = flags;
      const pass =
        kind === 'undo'
          ? engine.undo(run, connect, { gone, confirmOff, acceptDataLoss })
          : engine.resume(run, STRAIGHT_THROUGH, connect);
      return finish(await pass, flags);
    } catch (error) {
      if (!(error instanceof Impasse) || error.kind !== 'refused') throw error;
      const ending = isCleanUp ? 'The run stays recovered, with its clean-up open. ' : '';
      const reason = [error.message, error.advice, `${ending}Nothing was changed.`].filter(Boolean).join(' ');
      return finishRefused(run, affected, reason, flags, { ...standing, moves: error.moves });
    }
  };
}

const handlers = {
  async inventory(engine, flags) {
    const inventory = await engine.connect(toConnectOptions(flags));
    const hosts = inventory.hosts.map(({ name, address, port, user, roles, unresolved }) => ({
      name,
      address,
      port,
      user,
      roles,
      ...(Object.keys(unresolved).length > 0 && { unresolved }),
    }));
    if (flags.json) printJson({ hosts });
    else print(inventoryText(inventory));
    return 0;
  },

  async diagnose(engine, flags) {
    await engine.connect(toConnectOptions(flags));
    const assessment = await engine.diagnose();
    const format = flags.json ? 'json' : flags.format;
    if (format) printDocument(renderDiagnosis(assessment, format));
    else print(diagnosisText(assessment));
    return verdictOf(assessment) === 'healthy' ? 0 : 1;
  },

  async plan(engine, flags) {
    const choices = toChoices(flags);
    await engine.connect(toConnectOptions(flags));
    const assessment = await engine.diagnose();
    const plan = await engine.plan(choices);
    if (flags.json) printJson(planJson(plan));
    else if (flags.format) printDocument(renderRunbook(assessment, choices, plan));
    else print(planText(plan, true));
    return canRun(plan) ? 0 : EXIT.refused;
  },

  async recover(engine, flags) {
    const choices = toChoices(flags);
    await engine.connect(toConnectOptions(flags));
    say((await engine.diagnose()).headline);
    const plan = await engine.plan(choices);
    const approvedId = flags.plan ?? plan.id;
    if (!flags.yes || !canRun(plan)) (flags.json ? say : print)(`\n${planText(plan, false)}\n`);
    if (plan.steps.length > 0 && approvedId === plan.id && !(await isApproved(`${plan.title}?`, flags))) {
      const again = planMove(toConnectOptions(flags), 'Give the same choices, and approve it.');
      return finishRefused(null, plan.steps, NOT_APPROVED, flags, { plan: planJson(plan), moves: [again] });
    }
    stopOnInterrupt(engine);
    return finish(await engine.recover(approvedId, STRAIGHT_THROUGH), flags);
  },

  resume: reopening('resume'),
  undo: reopening('undo'),

  async report(engine, flags, run) {
    const state = foldJournal(await engine.readRun(run ?? (await latest(engine, flags, () => true))));
    printDocument(renderReport(state, flags.json ? 'json' : (flags.format ?? 'md')));
    return 0;
  },
} satisfies Record<string, Handler>;

export type CommandName = keyof typeof handlers;

export async function runCommand(name: CommandName, flags: Flags, run?: string): Promise<number> {
  const answered = new Set<string>();
  const engine = createEngine({
    ask: askInTerminal,
    onEvent: showProgress(),
    onHost({ name: host, failure, system }) {
      const word = failure ? 'unreachable' : system ? 'answers' : 'unknown';
      if (!answered.has(host)) say(`${word.padEnd(11)} ${host}`);
      answered.add(host);
    },
  });
  try {
    return await handlers[name](engine, flags, run);
  } finally {
    await engine.close();
  }
}
