import type { RunState } from '../journal/fold';
import { formatDuration } from '../words';
import { observedAt } from './diagnosis';
import { between, clock, dateTime } from './wording';

/** The time in which etcd accepted no write, as far as the run saw it. */
interface Outage {
  from: string;
  /** When etcd was first seen to serve again. Null while it is down, also if that is for a second time. */
  to: string | null;
  /** Set where nobody watched it end: it ended between this and `to`. */
  endedAfter: string | null;
  /** `diagnosis`: it was found under way, so it began earlier. `run`: the run stopped etcd. `observed`: it was lost meanwhile. */
  since: 'diagnosis' | 'run' | 'observed';
  /** Later times at which quorum was seen to be lost, and to be back. */
  again: { from: string; to: string | null }[];
}

function startOf(state: RunState): Pick<Outage, 'from' | 'since'> | null {
  const { assessment, createdAt, serviceRestoredAt, plan, steps, quorums } = state;
  const main = assessment.clusters.find(({ key }) => key === 'main');
  if (main?.quorum === 'lost' || (serviceRestoredAt && main?.quorum !== 'held')) {
    return { from: observedAt(assessment) ?? createdAt, since: 'diagnosis' };
  }
  const stops = [...steps.values()].flatMap(({ step: { action }, attempts: [first] }) => {
    const began = plan.strategy === 'restore' && first && first.result !== 'skipped';
    return began && action.kind === 'stop' && action.member.cluster === 'main' ? [first.startedAt] : [];
  });
  const [stopped] = stops.sort();
  if (stopped) return { from: stopped, since: 'run' };
  const lost = quorums.find(({ quorum }) => quorum === 'lost');
  return lost ? { from: lost.at, since: 'observed' } : null;
}

export function outageOf(state: RunState): Outage | null {
  const start = startOf(state);
  if (!start) return null;
  const { serviceRestoredAt, plan, quorums } = state;
  const next = (quorum: string, after: string): string | null =>
    quorums.find((seen) => seen.quorum === quorum && seen.at > after)?.at ?? null;

  // Members that are being stopped one by one hold their quorum for a while. Under an alarm, one takes no write.
  const downAt = start.since === 'run' ? next('lost', start.from) : start.from;
  const hasAlarm = serviceRestoredAt && plan.steps.some(({ action }) => action.kind === 'disarm');
  const heldAt = downAt && !hasAlarm ? next('held', downAt) : null;
  const [end] = [serviceRestoredAt, heldAt].filter((at) => at !== null).sort();
  if (!end) return { ...start, to: null, endedAfter: null, again: [] };

  const again: Outage['again'] = [];
  // A look that began just before the first write may still report the outage that this write ended.
  for (let from = next('lost', heldAt ?? end); from;) {
    const to = next('held', from);
    again.push({ from, to });
    from = to && next('lost', to);
  }
  const isDown = again.at(-1)?.to === null || (state.undone && quorums.at(-1)?.quorum !== 'held');
  return { ...start, to: isDown ? null : end, endedAfter: isDown ? null : lowerBound(state, start.from, end), again };
}

/** Null if the pass that saw the outage end had also seen or caused it. */
function lowerBound({ passes, quorums, steps }: RunState, from: string, end: string): string | null {
  const pass = passes.findLast(({ startedAt }) => startedAt <= end);
  const lastDown = quorums.findLast(({ at, quorum }) => quorum === 'lost' && at < end)?.at ?? from;
  if (!pass || pass === passes[0] || lastDown >= pass.startedAt) return null;
  const startedIt = [...steps.values()].some(
    ({ step, attempts }) =>
      step.action.kind === 'swap' && attempts.some(({ startedAt }) => startedAt >= pass.startedAt && startedAt < end),
  );
  return startedIt ? null : lastDown;
}

const STARTS = { diagnosis: 'it was diagnosed', run: 'the run stopped etcd', observed: 'quorum was seen to be lost' };

export function outageInWords(state: RunState): string | null {
  const outage = outageOf(state);
  if (!outage) return null;
  const { from, to, endedAfter, since, again } = outage;
  const relapses = again.map(
    (one) => `. Quorum was lost again at ${dateTime(one.from)}${one.to ? `, until ${clock(one.to)}` : ''}`,
  );
  if (!to) return again.length > 0 ? `Not over. etcd served for a while${relapses.join('')}` : 'Not seen to end';
  const ended = endedAfter
    ? `Ended between ${dateTime(endedAfter)} and ${dateTime(to)}, while no run was watching`
    : `Ended at ${clock(to)} UTC, ${formatDuration(between(from, to))} after ${STARTS[since]}`;
  return ended + relapses.join('');
}
