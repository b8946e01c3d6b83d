// Invented incidents, for drawing. Nothing ever connects to their addresses.
import type { EventBody, JournalEvent } from '../../shared/journal/events';
import type {
  Assessment,
  CertificateFacts,
  Choices,
  DataSource,
  Decision,
  HostFacts,
  Plan,
  Step,
} from '../../shared/model';
import { lostQuorum, lostQuorumJournal } from '../../shared/testing/lost-quorum';
import {
  aCluster,
  aFinding,
  aHost,
  anAssessment,
  anInventoryHost,
  aPlan,
  aStep,
  secondsIn,
} from '../../shared/testing/scenario';

const DAY = 86_400;

function aCertificate(path: string, daysLeft: number): CertificateFacts {
  return {
    ...{ path, subject: 'CN=etcd-member-n2', issuer: 'CN=etcd-ca', names: ['n2', 'localhost', '192.0.2.12'] },
    ...{ notBefore: secondsIn(-400 * DAY), notAfter: secondsIn(daysLeft * DAY), isCa: false, fingerprint: path },
  };
}

const KUBELET_FILE = '/etc/kubernetes/kubelet.conf';

/** With as much to say as a real one. */
function aWorker(name: string): HostFacts {
  const tools = ['curl', 'openssl', 'tar', 'sha256sum', 'flock', 'timeout', 'systemctl', 'gzip', 'containerd', 'ctr'];
  return aHost(name, {
    system: {
      ...{ hostname: name, architecture: 'x86_64', addresses: ['192.0.2.99'], clockOffsetMs: 0, freeBytes: 4e10 },
      ...{ tools, manifests: [], unsupportedLayout: null, leftovers: { dataDirs: [], cas: ['a'.repeat(64)] } },
    },
    kubernetes: {
      ...{ isControlPlane: false, apiServerReady: null, nodeName: name, kubeletRuns: true, controlPlane: null },
      holders: [{ path: KUBELET_FILE, lines: ['    server: https://192.0.2.11:6443'] }],
      joinFiles: [{ path: '/etc/kubernetes/kubeadm-client.conf', discoveryFile: null }],
      usableDiscoveryFiles: [],
    },
    certificates: [
      aCertificate('/var/lib/kubelet/pki/kubelet-client-current.pem', 200),
      aCertificate('/etc/kubernetes/ssl/ca.crt', 3000),
    ],
  });
}

export function withWorkers(assessment: Assessment, count: number): Assessment {
  const names = Array.from({ length: count }, (_, index) => `worker-${index + 1}`);
  const leads = names.map((name, index) => {
    const source = { file: assessment.inventory.path!, line: 20 + index };
    const sources = { name: source, address: source, bindAddress: source };
    return anInventoryHost(name, { roles: ['worker'], address: `${name}.example`, sources });
  });
  return {
    ...assessment,
    inventory: { ...assessment.inventory, hosts: [...assessment.inventory.hosts, ...leads] },
    hosts: [...assessment.hosts, ...names.map(aWorker)],
    states: [...assessment.states, ...names.map((name) => ({ name, state: 'healthy' as const }))],
  };
}

export function workerSteps({ inventory }: Assessment): Step[] {
  const workers = inventory.hosts.filter(({ roles }) => roles.includes('worker'));
  return workers.map(({ name }) =>
    aStep(`kubernetes/point/${name}`, name, 'Point the kubelet at the new endpoint', {
      why: 'The old endpoint is gone, and the kubelet reads its address only when it starts.',
      undo: 'Put the file back, and restart the kubelet.',
      commands: [`cp -p ${KUBELET_FILE} /var/lib/requorum/`, 'systemctl restart kubelet'],
      diffs: [{ path: KUBELET_FILE, lines: ['-server: https://192.0.2.11:6443', '+server: https://192.0.2.12:6443'] }],
    }),
  );
}

export const survivor = aHost('n2', {
  certificates: [-3, 12, 900].map((days, index) => aCertificate(`/etc/ssl/etcd/ssl/member-${index}.pem`, days)),
  unknown: [{ what: 'Backups', why: 'Listing /var/backups took longer than 5 s.' }],
  kubernetes: { isControlPlane: true, apiServerReady: false, nodeName: 'n2', kubeletRuns: true } as never,
  etcd: [
    {
      ...{ cluster: 'main', settings: {}, version: '3.5.16', process: 'running', held: false, forceFlagIn: [] },
      install: {
        supervisor: 'systemd',
        distribution: 'kubespray',
        unit: 'etcd',
        unitFile: '',
        configFile: '/etc/etcd.env',
        binary: '',
      },
      ...{ status: null, quorumProved: false, membership: null },
      disk: {
        ...{ state: 'intact', damage: null, lastEntry: { term: 7, index: 48_211 }, revision: 41_907 },
        ...{ modifiedAt: secondsIn(-540), usedBytes: 2e8, freeBytes: 4e10 },
      },
      peers: [{ url: 'https://192.0.2.11:2380', answer: 'silent', connectMs: null }],
      log: ['lost leader at term 7', 'n2 is starting a new election at term 7', 'etcdserver: request timed out'],
    },
  ],
});

const [cause, ...others] = lostQuorum.assessment.findings;
const file = lostQuorum.assessment.inventory.path!;

export const outage = withWorkers(
  {
    ...lostQuorum.assessment,
    inventory: {
      ...lostQuorum.assessment.inventory,
      hosts: lostQuorum.assessment.inventory.hosts.map((host, index) => ({
        ...host,
        sources: { name: { file, line: 3 * index + 3 }, address: { file, line: 3 * index + 4 } },
        unresolved: { user: 'deploy_user is not defined.' },
      })),
    },
    hosts: lostQuorum.assessment.hosts.map((host) => (host.name === 'n2' ? survivor : host)),
    findings: [
      {
        ...cause,
        commands: ['journalctl -u etcd -n 50'],
        symptoms: [aFinding('member-down', 'The API server on n2 is not ready.', { repair: 'It follows etcd.' })],
      },
      ...others,
      aFinding('no-backup', 'The newest backup is 9 days old.', { severity: 'warning' }),
    ],
  },
  12,
);

export const healthy = anAssessment({ n1: 'serving', n2: 'serving', n3: 'serving' });

export const blocked = anAssessment(
  { n1: 'serving', n2: 'serving', n3: 'serving', n4: 'running', n5: 'alive-to-peers' },
  {
    headline: 'n4 cannot reach its peers. No data is at risk. Open port 2380 between them.',
    findings: [aFinding('peer-blocked', 'n4 cannot reach n1 on port 2380.', { commands: ['nft list ruleset'] })],
  },
);
blocked.clusters[0].brokenLinks = [{ from: 'n4', to: 'n1' }];
blocked.clusters[0].members[3].lag = 1204;
blocked.clusters.push(aCluster({ n1: 'serving', n2: 'stopped', n3: 'wiped' }, { key: 'events', quorum: 'lost' }));
blocked.hosts[4].failure = {
  cause: 'login-denied',
  message: 'n5 refused the key.',
  advice: 'Give another user or key.',
};

export const asks = (question: string, advice: string, answered: boolean) => ({ question, advice, answered, flag: '' });

function planWith(decisions: Decision[], fields: Partial<Plan> = {}): Plan {
  const open = decisions.some(({ answered }) => !answered);
  return { ...lostQuorum.plan, decisions, ...(open && { steps: [] }), ...fields };
}

export async function planRebuild({ gone, confirmOff }: Choices): Promise<Plan> {
  return planWith([
    ...[
      ['n1', 'n4'],
      ['n3', 'n5'],
    ].map(([host, recommended]): Decision => ({
      ...asks(
        `Is ${host} gone for good?`,
        `If it is, replace it with ${recommended}, a blank spare.`,
        gone.some((each) => each.host === host),
      ),
      ...{ kind: 'gone', host, recommended, replacements: ['n4', 'n5'] },
    })),
    {
      ...asks('Are n1 and n3 powered off or isolated?', 'Together they could form a second cluster.', !!confirmOff),
      ...{ kind: 'confirm-off', hosts: ['n1', 'n3'] },
    },
  ]);
}

const backup: DataSource = {
  ...{ kind: 'backup', place: { host: 'n2', path: '/var/backups/etcd-2026-03-05/snapshot.db' }, chosen: false },
  ...{ lastEntry: null, revision: 38_114, keyCount: 1620, modifiedAt: secondsIn(-9 * DAY) },
};

/** Asks every other kind of question. */
export async function planRestore({ keep, snapshot, acceptDataLoss, endpoint, certSans }: Choices): Promise<Plan> {
  const candidates = [
    { host: 'n2', detail: '1,702 keys, revision 41,907' },
    { host: 'n1', detail: '4 keys, revision 9' },
  ];
  return planWith(
    [
      {
        ...asks('Whose data wins?', 'n2 holds the cluster that was in use.', !!keep),
        kind: 'keep',
        candidates,
        recommended: 'n2',
      },
      { ...asks('Which snapshot?', 'The newest loses least.', !!snapshot), kind: 'snapshot', backups: [backup] },
      { ...asks('Drop 3,793 revisions?', 'The snapshot is behind n2.', !!acceptDataLoss), kind: 'accept-data-loss' },
      {
        ...asks('Where should clients connect?', 'The old endpoint was n1.', !!endpoint),
        kind: 'endpoint',
        recommended: '192.0.2.12',
      },
      {
        ...asks('Which names should the API server have?', '"node1," is not a valid name.', !!certSans),
        kind: 'cert-sans',
        recommended: ['node1', 'api.example'],
      },
    ],
    {
      ...{ strategy: 'restore', title: 'Restore the snapshot', losesData: true },
      risks: ['3,793 revisions that n2 holds are dropped.'],
      sources: [
        { ...lostQuorum.plan.sources[0], chosen: false },
        { ...backup, chosen: !!snapshot },
      ],
    },
  );
}

export const nothingToDo = async () => aPlan([], { strategy: 'none' });

export const journal = lostQuorumJournal().map((event): JournalEvent => {
  if (event.type === 'run-created') return { ...event, connect: { inventory: file } };
  return event.type === 'observed' ? { ...event, watched: true } : event;
});

export const then = (events: JournalEvent[], ...more: EventBody[]): JournalEvent[] => [
  ...events,
  ...more.map((body) => ({ ...body, at: events.at(-1)!.at })),
];

/** The journal up to and including the first event that matches. */
export function journalUntil(type: JournalEvent['type'], step?: string): JournalEvent[] {
  const index = journal.findIndex(
    (event) => event.type === type && (!step || ('step' in event && event.step === step)),
  );
  return journal.slice(0, index + 1);
}
