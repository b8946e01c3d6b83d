import { serviceMissing } from '../diagnosis/rules/service-missing';
import { comparePositions, dataPaths, formatPosition, peerOf, type Guard } from '../model';
import { etcdOn, instanceOn } from '../queries/etcd';
import { mayHaveGoneOn } from '../queries/record';
import { liftAlarms } from './alarms';
import { reachableIn, type Draft, type ReachableMember, type Recovery } from './draft';
import { planGrowth } from './grow';
import { mendPeerUrls, proveWrite, removeMember, silenceGuards, stopStep } from './member-steps';
import { weighNewerCopies } from './newer-copies';

/** Starts the cluster again from the freshest surviving disk. */
export function planRebuild(draft: Draft, recovery: Recovery, after: string[]): string[] {
  const source = chooseSource(draft, recovery);
  if (!source) return after;
  const { path, cluster, intact } = recovery;
  const member = source.instance;
  const unseen = mayHaveGoneOn(draft.assessment, cluster);
  for (const name of unseen) {
    draft.loseData(
      `An unfinished run may have started a new cluster on ${name}. Any writes that it accepted will be lost.`,
    );
  }
  const isBehind = weighNewerCopies(draft, recovery, source) || unseen.length > 0;
  for (const name of draft.subjectsOf(serviceMissing, cluster)) {
    draft.loseData(`${name} has etcd data but no unit or manifest, so its log was not ranked. It may be newer.`);
  }
  draft.risk(
    `Every write on ${member.host}'s disk is kept. Writes that only the lost members had received are gone, ` +
      'and nothing here can tell whether there were any.',
  );
  draft.act('rebuild', `rebuild from ${member.host}`);

  if (recovery.alarms.includes('CORRUPT')) {
    draft.loseData(
      `etcd found that the members' data differs, and stopped members cannot be compared. That of ${member.host} ` +
        'replaces all the others, and may be the wrong one. --keep names another member, and --snapshot a backup.',
    );
  }

  const stopped = stopAll(draft, recovery, after);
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
  return planFromStaged(draft, recovery, source, { began: after, staged, guards });
}

export function stopAll(draft: Draft, recovery: Recovery, after: string[]): string[] {
  const leaving = recovery.gone.flatMap(({ member: { host }, replacement }) =>
    host === replacement ? [] : (instanceOn(draft.assessment, recovery.cluster.key, host) ?? []),
  );
  return [...reachableIn(recovery).map(({ instance }) => instance), ...leaving].flatMap((instance) =>
    draft.change(stopStep(recovery, instance, 'No member of the old cluster may run beside the new one.', after)),
  );
}

/** Swaps staged data in on `source`, starts it alone, and grows the cluster around it. */
export function planFromStaged(
  draft: Draft,
  recovery: Recovery,
  source: ReachableMember,
  { began, staged, guards }: { began: string[]; staged: string[]; guards: Guard[] },
): string[] {
  const { path } = recovery;
  const member = source.instance;
  const rejoining = reachableIn(recovery).filter((other) => other !== source);
  const swapped = draft.change({
    id: `${path}/swap`,
    host: member.host,
    title: 'Swap the new data in',
    why: 'It has been verified. The old data is set aside.',
    after: staged,
    guards: [...guards, ...silenceGuards(recovery, recovery.cluster.members)],
    action: { kind: 'swap', member },
    undo: 'The old data is put back, unless that would drop newer writes.',
  });
  const started = draft.change({
    id: `${path}/start/${member.host}`,
    host: member.host,
    title: 'Start etcd as the only member',
    why: 'It is a majority by itself.',
    after: swapped,
    guards: silenceGuards(recovery, recovery.cluster.members),
    action: { kind: 'start', member, data: 'new' },
    undo: 'It is stopped.',
  });
  const writable = recovery.strategy === 'rebuild' ? liftAlarms(draft, recovery, member, [member], started) : started;
  const serving = proveWrite(draft, recovery, member, writable);
  // Forcing leaves behind a learner that a raft snapshot recorded.
  const learners = recovery.strategy === 'rebuild' ? recovery.cluster.members.filter((other) => other.isLearner) : [];
  const open = learners.reduce(
    (previous, learner) => removeMember(draft, recovery, member, learner, previous),
    recovery.strategy === 'rebuild' ? mendPeerUrls(draft, recovery, member, [source], serving) : serving,
  );
  return planGrowth(draft, recovery, {
    anchor: member,
    kept: [{ ...source, ...peerOf(member) }],
    rejoining,
    began,
    started,
    serving,
    open,
  });
}

function chooseSource(draft: Draft, recovery: Recovery): ReachableMember | undefined {
  const { cluster, intact } = recovery;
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
