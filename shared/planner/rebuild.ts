import type { Guard } from '../model/actions';
import { comparePositions, dataPaths, formatPosition } from '../model/instance';
import { dataWithoutService, etcdOn, instanceOn, labelOf } from '../queries/etcd';
import { alarmsIn, liftAlarms } from './alarms';
import type { Case, ReachableMember } from './cases';
import type { Draft } from './draft';
import { planGrowth } from './grow';
import { proveWrite, removeMember, silenceGuards, stopStep } from './member-steps';
import { weighNewerCopies } from './newer-copies';

/** Starts the cluster again from the freshest surviving disk. */
export function planRebuild(draft: Draft, found: Case, after: string[]): string[] {
  const source = chooseSource(draft, found);
  if (!source) return after;
  const { path, cluster, intact } = found;
  const member = source.instance;
  const isBehind = weighLoss(draft, found, source);
  draft.act('rebuild', `rebuild from ${member.host}`);

  if (alarmsIn(draft, found).includes('CORRUPT')) {
    draft.loseData(
      `etcd found that the members' data differs, and stopped members cannot be compared. That of ${member.host} ` +
        'replaces all the others, and may be the wrong one. --keep names another member, and --snapshot a backup.',
    );
  }

  const stopped = stopAll(draft, found, after);
  const others = intact.filter((other) => other !== source);
  const notFresher = others.filter((other) => comparePositions(other.lastEntry, source.lastEntry) <= 0);
  const ranked = draft.check({
    id: `${path}/rank`,
    host: member.host,
    title: 'Compare the logs again',
    why: 'Now that nothing runs, the ranking of the survivors is final.',
    after: stopped,
    action: { kind: 'rank', member, lastEntry: source.lastEntry, notFresher: notFresher.map((m) => m.instance) },
  });
  const staged = draft.check({
    id: `${path}/force-copy`,
    host: member.host,
    title: 'Make a one-member cluster from a copy of the data',
    why: "The end of the copy's log is committed first, so that no write on this disk is dropped. The original stays as it is.",
    after: ranked,
    action: {
      kind: 'force-copy',
      member,
      clusterId: cluster.id ?? '',
      memberId: source.id,
      isBehind,
    },
  });
  const text = `The log on ${member.host} still ends at ${formatPosition(source.lastEntry)}.`;
  const guards: Guard[] = [{ kind: 'log-unchanged', member, lastEntry: source.lastEntry, text }];
  return planFromStaged(draft, found, source, { began: after, staged, guards });
}

export function stopAll(draft: Draft, found: Case, after: string[]): string[] {
  const leaving = found.gone.flatMap(({ member: { host }, replacement }) =>
    host === replacement ? [] : (instanceOn(draft.assessment, found.cluster.key, host) ?? []),
  );
  return [...[...found.intact, ...found.emptied].map(({ instance }) => instance), ...leaving].flatMap((instance) =>
    draft.change(stopStep(found, instance, 'No member of the old cluster may run beside the new one.', after)),
  );
}

/** Swaps staged data in on `source`, starts it alone, and grows the cluster around it. */
export function planFromStaged(
  draft: Draft,
  found: Case,
  source: ReachableMember,
  { began, staged, guards }: { began: string[]; staged: string[]; guards: Guard[] },
): string[] {
  const { path } = found;
  const member = source.instance;
  const rejoining = [...found.intact, ...found.emptied].filter((other) => other !== source);
  const swapped = draft.change({
    id: `${path}/swap`,
    host: member.host,
    title: 'Swap the new data in',
    why: 'It has been verified. The old data is set aside.',
    after: staged,
    guards: [...guards, ...silenceGuards(found, found.cluster.members)],
    action: { kind: 'swap', member },
    undo: 'The old data is put back, unless that would drop newer writes.',
  });
  const started = draft.change({
    id: `${path}/start/${member.host}`,
    host: member.host,
    title: 'Start etcd as the only member',
    why: 'It is a majority by itself.',
    after: swapped,
    guards: silenceGuards(found, found.cluster.members),
    action: { kind: 'start', member, data: 'new' },
    undo: 'It is stopped.',
  });
  const writable = found.course === 'rebuild' ? liftAlarms(draft, found, member, [member], started) : started;
  const serving = proveWrite(draft, found, member, writable);
  // Forcing leaves behind a learner that a raft snapshot recorded.
  const learners = found.course === 'rebuild' ? found.cluster.members.filter((other) => other.isLearner) : [];
  const open = learners.reduce((previous, learner) => removeMember(draft, found, member, learner, previous), serving);
  return planGrowth(draft, found, { anchor: member, kept: [source], rejoining, began, started, serving, open });
}

function chooseSource(draft: Draft, found: Case): ReachableMember | undefined {
  const { cluster, intact } = found;
  const ranked = [...intact].sort((a, b) => comparePositions(b.lastEntry, a.lastEntry));
  const voters = ranked.filter((member) => !member.isLearner);
  const { keep } = draft.choices;
  const source = keep ? voters.find((member) => member.host === keep) : voters[0];
  if (keep && !source) draft.refuse(`${keep} is not an intact voter, so the cluster cannot be rebuilt from it.`);

  for (const member of ranked) {
    const { host } = member.instance;
    const disk = etcdOn(draft.assessment, cluster.key, host)?.disk;
    if (!member.lastEntry) {
      draft.refuse(`The log on ${host} could not be read, so the survivors cannot be ranked. Look again.`);
    }
    draft.plan.sources.push({
      kind: 'survivor',
      place: { host, path: dataPaths(member.instance).dataDir },
      lastEntry: member.lastEntry,
      revision: member.revision,
      keyCount: null,
      modifiedAt: disk?.modifiedAt ?? null,
      chosen: member === source,
    });
  }
  return source;
}

/** True if a newer copy of the data is known, or cannot be ruled out. */
function weighLoss(draft: Draft, found: Case, source: ReachableMember): boolean {
  const { cluster } = found;
  const from = labelOf(source);
  const isBehind = weighNewerCopies(draft, found, source);
  for (const member of cluster.members.filter((one) => dataWithoutService(draft.assessment, cluster, one))) {
    draft.loseData(
      `${labelOf(member)} has etcd data but no unit or manifest, so its log was not ranked. It may be newer.`,
    );
  }
  draft.risk(
    `Every write on ${from}'s disk is kept. Writes that only the lost members had received are gone, ` +
      'and nothing here can tell whether there were any.',
  );
  return isBehind;
}
