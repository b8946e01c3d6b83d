import { isDeepStrictEqual } from 'node:util';
import type { Assessment, Plan, Step } from '../../shared/model';
import { allMembers, labelOf } from '../../shared/queries/etcd';
import { listOf, stepLabel } from '../../shared/words';

interface Planned {
  assessment: Assessment;
  plan: Plan;
}

const SHOWN = 3;

function some(items: string[]): string {
  return listOf(items.length > SHOWN ? [...items.slice(0, SHOWN), `${items.length - SHOWN} more`] : items);
}

/** The path of the first field that differs, such as "action.member.settings.data-dir". */
function firstDifference(one: unknown, other: unknown, path: string[] = []): string | null {
  if (isDeepStrictEqual(one, other)) return null;
  if (!(one instanceof Object && other instanceof Object)) return path.join('.');
  for (const key of Object.keys({ ...one, ...other })) {
    const found = firstDifference(Reflect.get(one, key), Reflect.get(other, key), [...path, key]);
    if (found !== null) return found;
  }
  return null;
}

function memberChanges(before: Assessment, now: Assessment): string[] {
  const [old, fresh] = [allMembers(before), allMembers(now)];
  const left = old.filter(({ id }) => fresh.every((member) => member.id !== id));
  return [
    ...fresh.flatMap((member) => {
      const was = old.find(({ id }) => id === member.id);
      if (!was) return `${labelOf(member)} is a member now.`;
      if (was.state !== member.state) return `${labelOf(member)} is now ${member.state.replaceAll('-', ' ')}.`;
      const isSame = was.isLearner === member.isLearner && isDeepStrictEqual(was.peerUrls, member.peerUrls);
      return isSame ? [] : `${labelOf(member)} has another peer URL or role in the member list.`;
    }),
    ...left.map((member) => `${labelOf(member)} is no longer a member.`),
  ];
}

function stepChanges(before: Step[], now: Step[]): string[] {
  const old = new Map(before.map((step) => [step.id, step]));
  const ids = new Set(now.map(({ id }) => id));
  const named = (step: Step): string => `"${stepLabel(step)}"`;
  const covered = ({ host, action, guards, skip, after }: Step): object => ({
    host,
    action,
    guards,
    skip: !skip,
    after,
  });
  const added = now.filter(({ id }) => !old.has(id)).map(named);
  const dropped = before.filter(({ id }) => !ids.has(id)).map(named);
  const altered = now.flatMap((step) => {
    const was = old.get(step.id);
    const field = was && firstDifference(covered(was), covered(step));
    // Steps wait for others once some have come or gone.
    return field && !(field.startsWith('after') && added.length + dropped.length > 0)
      ? `${named(step)} (${field})`
      : [];
  });
  return Object.entries({ add: added, drop: dropped, alter: altered })
    .filter(([, steps]) => steps.length > 0)
    .map(([verb, steps]) => `A new plan would ${verb} ${some(steps)}.`);
}

/** Why two plans differ, in sentences. It is never empty. */
export function describeChanges(before: Planned, now: Planned): string {
  const fresh = now.assessment.findings.filter(({ id }) => before.assessment.findings.every((old) => old.id !== id));
  const source = ({ plan }: Planned): unknown =>
    plan.sources.filter(({ chosen }) => chosen).map(({ place, lastEntry }) => [place, lastEntry]);
  const sentences = [
    ...memberChanges(before.assessment, now.assessment),
    ...fresh.slice(0, SHOWN).map(({ summary }) => summary),
    ...(isDeepStrictEqual(source(before), source(now)) ? [] : ['The data to start from has changed.']),
    ...stepChanges(before.plan.steps, now.plan.steps),
  ];
  return sentences.join(' ') || "The cluster's ID, or the order of the steps, is not what it was.";
}
