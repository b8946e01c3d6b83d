import { JOURNAL_VERSION, type EventBody, type JournalEvent, type StepResult } from '../journal/events';
import type { Assessment, Choices, Plan, Step } from '../model';
import { aCluster, aFinding, anAssessment, aPlan, aStep, secondsIn } from './scenario';

// An invented incident: n1 and n3 are gone, n2 survives, and n4 and n5 take their places.

const gone = ['n1', 'n3'];

const assessment = anAssessment(
  { n1: 'unreachable', n2: 'running', n3: 'unreachable', n4: 'spare', n5: 'spare' },
  {
    headline: 'etcd has lost quorum, but the data on n2 is intact: rebuild from it.',
    findings: [
      aFinding('quorum-lost', 'Only 1 of 3 voters is up, and etcd needs 2 to accept a write.', {
        severity: 'critical',
        hosts: ['n1', 'n2', 'n3'],
        evidence: [{ host: 'n2', text: 'etcdserver: no leader', observedAt: secondsIn(0) }],
        repair: 'Bring n1 or n3 back, or rebuild from n2.',
      }),
      aFinding('host-unreachable', 'Neither SSH nor their peer reaches n1 and n3.', {
        hosts: gone,
        evidence: gone.map((host) => ({ host, text: 'No answer on port 22 within 10 s', observedAt: secondsIn(0) })),
        repair: 'Check their power and network.',
      }),
    ],
  },
);

const choices: Choices = {
  gone: [
    { host: 'n1', replacement: 'n4' },
    { host: 'n3', replacement: 'n5' },
  ],
  confirmOff: true,
};

const steps = [
  aStep('etcd/stop/n2', 'n2', 'Stop etcd on n2', {
    why: 'Its data must not change while it is copied.',
    guards: [{ kind: 'peers-silent', witnesses: [], peerUrls: [], text: 'n1 and n3 are still silent.' }],
    undo: 'Start etcd again.',
    commands: ['systemctl stop etcd'],
  }),
  aStep('etcd/rebuild/n2', 'n2', 'Rebuild from a copy of the data on n2', {
    why: 'One member cannot elect a leader while the list still holds three.',
    undo: 'Put the original data directory back.',
    commands: [
      'cp -a /var/lib/etcd /var/lib/requorum/copy',
      'etcd --force-new-cluster --data-dir /var/lib/requorum/copy',
    ],
  }),
  aStep('etcd/start/n2', 'n2', 'Start etcd on n2', {
    why: 'This ends the outage.',
    undo: 'Stop etcd, and put its configuration back.',
    commands: ['systemctl start etcd'],
    diffs: [
      { path: '/etc/etcd.env', lines: ['-ETCD_INITIAL_CLUSTER_STATE=new', '+ETCD_INITIAL_CLUSTER_STATE=existing'] },
    ],
  }),
  ...['n4', 'n5'].map((host) =>
    aStep(`etcd/join/${host}`, host, `Join ${host} as a learner, then promote it`, {
      why: 'A learner cannot cost the cluster its quorum.',
      undo: 'Remove the member.',
      commands: [`etcdctl member add ${host} --learner`, 'systemctl start etcd'],
    }),
  ),
  ...gone.map((host) =>
    aStep(`etcd/fence/${host}`, host, `Disable etcd on ${host}`, {
      optional: true,
      skip: `${host} is gone and does not answer.`,
      followUp: {
        host,
        text: `Keep ${host} off until etcd is disabled there, or the old members could form a second cluster.`,
        command: 'systemctl disable --now etcd',
        urgent: host === 'n1',
      },
    }),
  ),
  aStep('etcd/prove', null, 'Prove the cluster', { why: 'A write and equal hashes prove success.', changes: false }),
];

const plan = aPlan(steps, {
  strategy: 'rebuild',
  title: 'Rebuild from n2',
  risks: ['Writes that n1 and n3 acknowledged, but that never reached n2, are lost.'],
  sources: [
    {
      ...{ kind: 'survivor', place: { host: 'n2', path: '/var/lib/etcd' }, chosen: true },
      ...{ lastEntry: { term: 7, index: 48_211 }, revision: 41_907, keyCount: null, modifiedAt: secondsIn(-540) },
    },
  ],
  after: [
    {
      cluster: 'main',
      members: ['n2', 'n4', 'n5'].map((host) => ({ name: host, host, fate: host === 'n2' ? 'source' : 'added' })),
    },
  ],
});

export const lostQuorum: { assessment: Assessment; choices: Choices; plan: Plan } = { assessment, choices, plan };

/** The whole run, in which the join of n5 fails once. Any start of it is a run that is under way. */
export function lostQuorumJournal(): JournalEvent[] {
  const events: JournalEvent[] = [];
  let seconds = 41;
  const record = (body: EventBody, after = 0.01): void =>
    void events.push({ ...body, at: secondsIn((seconds += after)) });
  const attempt = ({ id: step, host, commands }: Step, result: StepResult, reason: string | null): void => {
    record({ type: 'step-started', step });
    if (result !== 'skipped') {
      if (commands.length) record({ type: 'step-changing', step });
      for (const text of commands) record({ type: 'log', step, host, kind: 'command', text }, 0.6);
      record({ type: 'log', step, host, kind: 'output', text: reason ?? 'ok' }, 0.4);
    }
    record({ type: 'step-ended', step, result, reason, advice: null });
  };

  const run = '20260314-030741-prod-eu';
  record({ type: 'run-created', version: JOURNAL_VERSION, run, operator: 'oncall@jump1', connect: {}, ...lostQuorum });
  record({ type: 'pass-started', kind: 'recover' });
  for (const step of steps) {
    if (step.id === 'etcd/join/n5') {
      attempt(step, 'failed', 'n5 cannot reach n2 on port 2380.');
      record({ type: 'paused', step: step.id, why: 'failed' });
      record({ type: 'note', text: 'Opened port 2380 in the firewall of n5.' }, 4);
      record({ type: 'continued' });
    }
    attempt(step, step.skip ? 'skipped' : 'done', step.skip);
    if (step.id === 'etcd/start/n2') record({ type: 'service-restored' });
    if (step.id === 'etcd/rebuild/n2') {
      record({ type: 'backup', step: step.id, host: 'n2', path: '/var/lib/requorum/etcd', what: 'The data directory' });
    }
  }
  record({ type: 'observed', clusters: [aCluster({ n2: 'serving', n4: 'serving', n5: 'serving' })] });
  record({ type: 'pass-ended', outcome: 'recovered', problem: null });
  return events;
}
