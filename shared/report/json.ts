import { verdictOf } from '../diagnosis/verdict';
import { openFollowUps, stepsLeft, type RunState, type StepState } from '../journal/fold';
import { lossOf } from '../journal/loss';
import { movesOf } from '../journal/moves';
import { observedOf } from '../journal/observed';
import type { Assessment } from '../model';
import { outageOf } from './outage';

/** Scripts know five statuses and five outcomes. Work that has not ended must never read as a success. */
export function runJson(state: RunState): object {
  const { id, title, strategy, risks, losesData, sources } = state.plan;
  return {
    run: state.run,
    outcome: state.outcome ?? 'partial',
    ended: state.outcome !== null,
    undone: state.undone,
    problem: state.problem,
    observed: observedOf(state),
    moves: movesOf(state),
    cleanUp: cleanUpJson(state),
    cluster: state.assessment.inventory.name,
    operator: state.operator,
    createdAt: state.createdAt,
    updatedAt: state.updatedAt,
    outage: outageOf(state),
    loss: lossOf(state),
    followUps: openFollowUps(state),
    findings: state.assessment.findings,
    choices: state.choices,
    plan: { id, title, strategy, risks, losesData, sources },
    before: state.assessment.clusters,
    after: state.clusters === state.assessment.clusters ? null : state.clusters,
    sittings: state.passes,
    backups: state.backups.map(({ at, host, path, what }) => ({ at, host, path, what })),
    notes: state.notes.map(({ at, text }) => ({ at, text })),
    steps: [...state.steps.values()].map(stepJson),
  };
}

/** Null unless the run has recovered. `problem` is why the last try at the clean-up failed or stopped. */
function cleanUpJson(state: RunState): object | null {
  if (state.outcome !== 'recovered') return null;
  return { open: stepsLeft(state).map(({ step }) => step.id), problem: state.cleanUp?.problem ?? null };
}

function stepJson({ step, status, reason, advice, attempts }: StepState): object {
  return {
    id: step.id,
    host: step.host,
    title: step.title,
    ...(status === 'running'
      ? { status: 'failed', reason: 'It has not ended: it is under way, or was interrupted.' }
      : { status, reason }),
    advice,
    attempts: attempts.map(({ pass, ...attempt }) => ({
      sitting: pass,
      ...attempt,
      log: attempt.log.map(({ at, host, kind, text }) => ({ at, host, kind, text })),
    })),
  };
}

export function diagnosisJson(assessment: Assessment): object {
  const { inventory, headline, states, hosts, findings, clusters } = assessment;
  const seen = new Map(hosts.map((host) => [host.name, host]));
  return {
    cluster: inventory.name,
    verdict: verdictOf(assessment),
    headline,
    hosts: states.map(({ name, state }) => {
      const { observedAt = null, failure = null, unknown = [], certificates = [], backups = [] } = seen.get(name) ?? {};
      return { name, state, observedAt, failure, unknown, certificates, backups };
    }),
    findings,
    clusters,
  };
}
