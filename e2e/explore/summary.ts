import { relative } from 'node:path';
import { describe } from './incident';
import type { Played } from './pool';
import { INVARIANTS } from './violation';

function endingOf({ failure, mended }: Played) {
  if (failure) return failure.invariant ? `BROKE ${failure.invariant}` : 'EXPLORER FAILED';
  return mended.length > 0 ? `healthy after mending ${[...new Set(mended)]}` : 'healthy';
}

export const lineOf = (title: string, played: Played) =>
  `${title}  ${describe(played.incident)} | plans ${played.plans} | ${endingOf(played)} | ${played.seconds} s`;

export function failureOf({ failure, incident, folder }: Played) {
  const { invariant, message } = failure!;
  const rule = invariant ? `${invariant}. ${INVARIANTS[invariant]}.` : 'The explorer itself failed.';
  return [rule, message, JSON.stringify(incident), relative('.', folder)].map((line) => `    ${line}`).join('\n');
}

function tally(items: (string | number)[]) {
  const counts = [...new Set(items)].sort().map((item) => `${item}: ${items.filter((one) => one === item).length}`);
  return counts.join(', ') || 'none';
}

function median(numbers: number[]) {
  return numbers.toSorted((one, other) => one - other)[Math.floor(numbers.length / 2)];
}

export function summaryOf(all: Played[], seconds: number) {
  const passed = all.filter(({ failure }) => !failure);
  const incidents = all.map(({ incident }) => incident);
  const layouts = incidents.map(({ cluster }) => cluster.layout);
  const sum = (figure: keyof Played['writes']) => all.reduce((total, { writes }) => total + writes[figure], 0);
  const timeOf = (layout: string) => median(all.filter((_, at) => layouts[at] === layout).map((one) => one.seconds));
  const rows = {
    Seeds: `${all.length}, of which ${passed.length} passed, in ${seconds} s`,
    'Broken invariants': tally(all.flatMap(({ failure }) => (failure ? failure.invariant || 'explorer' : []))),
    Layouts: tally(layouts),
    'Median seconds': [...new Set(layouts)].map((layout) => `${layout}: ${timeOf(layout)}`).join(', '),
    Members: tally(incidents.map(({ cluster }) => cluster.members)),
    Faults: tally(incidents.flatMap(({ faults }) => faults.map(({ name }) => name))),
    'Mid-run faults drawn': tally(incidents.flatMap(({ midRun }) => midRun?.name ?? [])),
    'Lost journals drawn': incidents.filter(({ lostJournal }) => lostJournal).length,
    'Plans needed': tally(passed.map(({ plans }) => plans)),
    'Obstacles mended': tally(all.flatMap(({ mended }) => mended)),
    'Acknowledged writes': sum('acknowledged'),
    '  lost': sum('lost'),
    '  lost as stated': sum('statedLosses'),
    '  on no surviving disk': sum('destroyed'),
  };
  return Object.entries(rows)
    .map(([title, value]) => `${title.padEnd(24)}${value}`)
    .join('\n');
}
