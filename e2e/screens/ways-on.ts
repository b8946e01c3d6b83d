// Invented second faults, unfinished runs and planned changes, for drawing.
import type { JournalEvent } from '../../shared/journal/events';
import { foldJournal } from '../../shared/journal/fold';
import { chooseMoves } from '../../shared/journal/moves';
import { summarize, type RunSummary } from '../../shared/journal/summary';
import type { Assessment, Choices, Decision, Intent, Plan } from '../../shared/model';
import { aCluster, aFinding, anAssessment, aPlan, aStep, secondsIn } from '../../shared/testing/scenario';
import { asks, journal, journalUntil, survivor, then } from './incidents';

const failed = journalUntil('paused').slice(0, -1);
const seen = (members: Parameters<typeof aCluster>[0]) =>
  ({ type: 'observed', clusters: [aCluster(members)], watched: true }) as const;

export const movesWithoutN4 = chooseMoves(foldJournal(failed), 'failed', {
  ...{ silent: ['n4'], isResumeBarred: false },
  undo: { gone: ['n4'], confirmOff: true, acceptDataLoss: true },
});

export const voterDied: JournalEvent[] = then(failed, seen({ n2: 'running', n4: 'unreachable' }), {
  ...{ type: 'paused', step: 'etcd/join/n5', why: 'failed' },
  moves: movesWithoutN4,
});

export const undone = then(
  journal,
  { type: 'pass-started', kind: 'undo' },
  ...[...foldJournal(journal).steps.values()]
    .filter(({ touched }) => touched)
    .map(({ step }) => ({ type: 'step-ended', step: step.id, result: 'done', reason: null, advice: null }) as const),
  seen({ n1: 'unreachable', n2: 'running', n3: 'unreachable' }),
  { type: 'pass-ended', outcome: 'recovered', problem: null },
);

export const everyEnding: RunSummary[] = [
  {
    ...summarize(foldJournal(undone)),
    ...{ outcome: null, undone: false, observed: null },
    damage: 'Line 14 of the journal /home/oncall/.local/state/requorum/runs/20260314-030741-prod-eu.jsonl is damaged.',
  },
  ...[undone, journal].map((events) => summarize(foldJournal(events))),
].map((summary, index) => ({ ...summary, run: `run-${index}` }));

const [etcd] = survivor.etcd;

export const hung = anAssessment(
  { n1: 'serving', n2: 'stopped', n3: 'serving' },
  {
    headline: 'On n2, etcd is hung, and its data is still there. No data is at risk. Restart it.',
    findings: [aFinding('member-hung', 'On n2, etcd is hung, and its data is still there.', { hosts: ['n2'] })],
  },
);
hung.hosts[1].etcd = [{ ...etcd, process: 'hung' }];

/** A run on n1 took n2 out, and has yet to join n4 and to join n3 again. n3 still has its old data. */
function leftHalfDone(): Assessment {
  const summary = 'Run 20260314-030741 by oncall@jump1, "Restore the snapshot", has not finished.';
  const repair = 'A new plan finishes it. To go back to the old data, keep that of n3.';
  const assessment = anAssessment(
    { n1: 'serving', n3: 'spare', n4: 'spare', n5: 'spare' },
    {
      headline: `${summary} No data is at risk. ${repair}`,
      findings: [aFinding('unfinished-run', summary, { repair })],
    },
  );
  const intent: Intent = {
    ...{ title: 'Restore the snapshot', hosts: [], add: [], retire: [], former: [] },
    gone: [{ host: 'n2', replacement: 'n4' }],
    clusters: [{ cluster: 'main', staying: ['n1', 'n3'], source: 'n1' }],
  };
  Object.assign(assessment.hosts[1], {
    etcd: [{ ...etcd, held: true, membership: { clusterId: 'a', memberId: 'b', members: [] } }],
    record: { version: 1, serial: 1, isOpen: true, run: '20260314-030741', operator: '', at: secondsIn(0), intent },
  });
  return assessment;
}

export const halfDone = leftHalfDone();

export async function planTakeOver({ gone }: Choices): Promise<Plan> {
  const inherited: Decision = {
    ...asks('Which host takes the place of n2?', 'The earlier run took it out, and meant to join n4.', false),
    ...{ kind: 'gone', host: 'n2', replacements: ['n4', 'n5'], recommended: 'n4', optional: true },
  };
  const steps = [aStep('etcd/join', 'n4', 'Join as a learner')];
  return aPlan(steps, { title: 'Finish the earlier run', decisions: [{ ...inherited, answered: gone.length > 0 }] });
}

export const withSpares = anAssessment({ n1: 'serving', n2: 'serving', n3: 'serving', n4: 'spare', n5: 'spare' });

export async function planChanges({ add = [], retire = [] }: Choices): Promise<Plan> {
  const kept = ['n1', 'n2', 'n3'].filter((host) => !retire.includes(host));
  const members = [...kept, ...add].map(
    (host) => ({ name: host, host, fate: add.includes(host) ? 'added' : 'kept' }) as const,
  );
  const steps = add.map((host) => aStep(`etcd/join/${host}`, host, 'Join as a learner'));
  return aPlan(steps, { title: `Swap ${retire} for ${add}`, after: [{ cluster: 'main', members }] });
}

export const planFence = async () => aPlan([aStep('etcd/fence/n4', 'n4', 'Stop etcd')], { title: 'Fence n4' });
