import { peerUrls, type Action, type Intent, type Step } from '../model';
import { hostsOf, labelOf } from '../queries/etcd';
import { leftOutOf, openIntent, recordIn } from '../queries/record';
import { arrivingIn, leavingIn, reachableIn, type Draft, type Recovery } from './draft';

/** After any other step that broke off, the hosts show by themselves what is left to do. */
const NEEDS_RECORD: Action['kind'][] = [
  'stop',
  'remove-member',
  'add-learner',
  'join-control-plane',
  'delete-node',
  'retire',
];
const MOST_FORMER_MEMBERS = 20;

function stayingIn({ assessment, isGone }: Draft, recovery: Recovery): string[] {
  const hosts = [
    ...hostsOf([...reachableIn(recovery), ...recovery.untouched]),
    ...leftOutOf(assessment, recovery.cluster),
  ];
  return [...new Set(hosts)].filter((host) => !isGone(host));
}

function formerMembers({ assessment, recoveries }: Draft, clusters: Intent['clusters']): Intent['former'] {
  const leaving = recoveries.flatMap((recovery) =>
    [...leavingIn(recovery).map(({ member }) => member), ...recovery.outsiders].flatMap((member) =>
      member.peerUrls.length > 0
        ? { cluster: recovery.cluster.key, host: labelOf(member), peerUrls: member.peerUrls }
        : [],
    ),
  );
  const earlier = (recordIn(assessment)?.intent.former ?? []).filter(
    (one) => !leaving.some(({ cluster, host }) => cluster === one.cluster && host === one.host),
  );
  const members = [...clusters.flatMap(({ staying }) => staying), ...hostsOf(recoveries.flatMap(arrivingIn))];
  return [...earlier, ...leaving].filter(({ host }) => !members.includes(host)).slice(-MOST_FORMER_MEMBERS);
}

function intentOf(draft: Draft): Intent {
  const { assessment, choices, plan, recoveries } = draft;
  const { retire, snapshot } = choices;
  const [gone, add] = [
    [...choices.gone, ...draft.putOff.gone],
    [...choices.add, ...draft.putOff.add],
  ];
  const clusters = recoveries.map((recovery) => {
    const cluster = recovery.cluster.key;
    // Members that the earlier run stopped may outlast this one too.
    const earlier = openIntent(assessment)?.clusters.find((one) => one.cluster === cluster);
    const own = recovery.strategy === 'repair' ? undefined : recovery.result?.anchor;
    const listed = recovery.cluster.members.find(({ host }) => host === own?.host)?.peerUrls ?? [];
    const sourceUrls = [...new Set([...(earlier?.sourceUrls ?? []), ...(own ? peerUrls(own) : []), ...listed])];
    return { cluster, staying: stayingIn(draft, recovery), source: own?.host ?? earlier?.source ?? null, sourceUrls };
  });
  const former = formerMembers(draft, clusters);
  const named = [
    ...gone.flatMap(({ host, replacement }) => [host, replacement]),
    ...add,
    ...hostsOf(former),
    ...clusters.flatMap(({ staying }) => staying),
  ];
  const known = [...assessment.inventory.hosts, ...(recordIn(assessment)?.intent.hosts ?? [])];
  const hosts = [...new Set(named)].flatMap((name) => {
    const { address, port = null, user = null } = known.find((host) => host.name === name) ?? {};
    return name && address ? { name, address, port, user } : [];
  });
  return { title: plan.title, hosts, gone, add, retire, ...(snapshot && { snapshot }), clusters, former };
}

/** Wraps the plan's changes in a record on the hosts, so that anyone can go on from wherever it breaks off. */
export function keepRecord(draft: Draft): void {
  const { steps } = draft.plan;
  const isNeeded = steps.some(({ action, skip }) => NEEDS_RECORD.includes(action.kind) && !skip);
  const takesOver = openIntent(draft.assessment) !== undefined;
  if ((!isNeeded && !takesOver) || draft.recoveries.some(({ result }) => !result)) return;
  const intent = intentOf(draft);
  const hosts = hostsOf(draft.recoveries.flatMap((recovery) => [...reachableIn(recovery), ...arrivingIn(recovery)]));
  const needed = hostsOf(
    steps.filter(
      ({ action }) =>
        action.kind === 'stop' && hostsOf(draft.recoveries.flatMap(reachableIn)).includes(action.member.host),
    ),
  );
  const first = steps.findIndex(({ changes }) => changes);
  const [before, rest] = first < 0 ? [steps.slice(), []] : [steps.slice(0, first), steps.slice(first)];
  const isPreparation = ({ action }: Step): boolean =>
    ['check', 'snapshot', 'rescue', 'fetch-snapshot', 'stage-restore'].includes(action.kind);
  const opened = draft.change({
    id: 'record/open',
    host: null,
    title: 'Note the run on the members',
    why: 'If it breaks off, anyone can finish it from there, also without its journal.',
    after: before.filter(isPreparation).map(({ id }) => id),
    action: { kind: 'open-record', hosts, needed, intent },
    undo: 'The note is taken back.',
  });
  steps.splice(before.length, 0, ...steps.splice(-1));
  for (const step of rest) if (step.changes) step.after = [...step.after, ...opened];
  if (draft.leavesRecordOpen) return;
  const staying = hosts.filter((host) => !draft.choices.retire.includes(host));
  draft.check({
    id: 'record/close',
    host: null,
    title: 'Note that the run has finished',
    why: 'The members keep the names of those that were taken out, to know them if they come back.',
    after: steps.filter(({ optional }) => !optional).map(({ id }) => id),
    action: { kind: 'close-record', hosts: staying, intent },
  });
}
