import type {
  Assessment,
  EtcdCluster,
  Finding,
  HostFacts,
  HostState,
  InventoryHost,
  MemberState,
  MemberView,
  Plan,
  Step,
} from '../model';
import { majorityOf } from '../queries/quorum';

// Builders for tests and fixtures. Each gives a plain, healthy value, with the given fields replaced.

const START = Date.parse('2026-03-14T03:07:00Z');

/** The time that many seconds into a scenario. */
export function secondsIn(seconds: number): string {
  return new Date(START + seconds * 1000).toISOString();
}

function numberOf(host: string): number {
  return Number(/\d+$/.exec(host)?.[0] ?? 0);
}

/** Host n2 has 192.0.2.12, in the range that is reserved for documentation. */
export function addressOf(host: string): string {
  return `192.0.2.${10 + numberOf(host)}`;
}

export function anInventoryHost(name: string, fields: Partial<InventoryHost> = {}): InventoryHost {
  const unset = { port: null, user: null, memberName: null, bindAddress: null, accessAddress: null };
  const roles: InventoryHost['roles'] = ['etcd', 'control-plane'];
  return {
    name,
    address: addressOf(name),
    roles,
    ...unset,
    markedBroken: false,
    sources: {},
    unresolved: {},
    ...fields,
  };
}

export function aHost(name: string, fields: Partial<HostFacts> = {}): HostFacts {
  const empty = { failure: null, system: null, kubernetes: null, etcd: [], certificates: [], backups: [], unknown: [] };
  return { name, observedAt: secondsIn(0), ...empty, ...fields };
}

export function anUnreachableHost(name: string): HostFacts {
  const message = `${name} did not answer on ${addressOf(name)}, port 22.`;
  return aHost(name, { failure: { cause: 'no-answer', message, advice: 'Check its power and your route to it.' } });
}

export function aMember(host: string, state: MemberState = 'serving', fields: Partial<MemberView> = {}): MemberView {
  const number = numberOf(host);
  const seen = state !== 'unreachable' && state !== 'alive-to-peers' && state !== 'wiped';
  return {
    id: BigInt.asUintN(64, BigInt(number + 1) * 0x9e3779b97f4a7c15n).toString(16),
    name: `etcd${number}`,
    peerUrls: [`https://${addressOf(host)}:2380`],
    clientUrls: [`https://${addressOf(host)}:2379`],
    ...{ host, state, isLearner: false, isLeader: false },
    lag: seen ? 0 : null,
    lastEntry: seen ? { term: 7, index: 48_211 } : null,
    revision: seen ? 41_907 : null,
    ...fields,
  };
}

/** `aCluster({ n1: 'serving', n2: 'serving', n3: 'unreachable' })`. The first serving member leads. */
export function aCluster(states: Record<string, MemberState>, fields: Partial<EtcdCluster> = {}): EtcdCluster {
  const entries = Object.entries(states);
  const leader = entries.find(([, state]) => state === 'serving')?.[0];
  return {
    key: 'main',
    id: 'cdf818194e3a8c32',
    members: entries.map(([host, state]) => aMember(host, state, { isLeader: host === leader })),
    quorum: leader ? 'held' : 'lost',
    voters: entries.length,
    votersUp: entries.filter(([, state]) => ['serving', 'running', 'alive-to-peers'].includes(state)).length,
    votersNeeded: majorityOf(entries.length),
    brokenLinks: [],
    ...fields,
  };
}

export function aFinding(id: string, summary: string, fields: Partial<Finding> = {}): Finding {
  const empty = { hosts: [], evidence: [], repair: '', commands: [], symptoms: [] };
  return { id, severity: 'problem', cluster: 'main', summary, ...empty, ...fields };
}

/** The hosts follow from the members' states. A `spare` host is no member. */
export function anAssessment(
  states: Record<string, MemberState | 'spare'>,
  fields: Partial<Assessment> = {},
): Assessment {
  const entries = Object.entries(states);
  const hostStates = entries.map(([name, state]): { name: string; state: HostState } => {
    if (state === 'unreachable' || state === 'alive-to-peers') return { name, state: 'unreachable' };
    return { name, state: state === 'spare' ? state : state === 'serving' ? 'healthy' : 'broken' };
  });
  const members = entries.filter((entry): entry is [string, MemberState] => entry[1] !== 'spare');
  const hosts = entries.map(([name]) => anInventoryHost(name));
  return {
    inventory: { path: '/srv/inventory/prod-eu/hosts.yaml', name: 'prod-eu', hosts, certificateNames: [] },
    hosts: hostStates.map(({ name, state }) => (state === 'unreachable' ? anUnreachableHost(name) : aHost(name))),
    clusters: [aCluster(Object.fromEntries(members))],
    states: hostStates,
    findings: [],
    headline: 'The cluster is healthy, and there is nothing to do.',
    ...fields,
  };
}

/** For screens and reports, which never look at the action. */
export function aStep(id: string, host: string | null, title: string, fields: Partial<Step> = {}): Step {
  return {
    ...{ id, host, title, why: '', undo: '', after: [], guards: [], commands: [], diffs: [] },
    ...{ action: { kind: 'check' } as const, changes: true, optional: false, skip: null, followUp: null },
    ...fields,
  };
}

export function aPlan(steps: Step[], fields: Partial<Plan> = {}): Plan {
  return {
    ...{ id: '7c1e94ab20f3', strategy: 'repair', title: 'Repair the cluster', steps, losesData: false },
    ...{ decisions: [], refusals: [], risks: [], sources: [], after: [], followUps: [] },
    asideFolder: '/var/lib/requorum',
    ...fields,
  };
}
