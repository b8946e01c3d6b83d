import { assess } from '../diagnosis/assess';
import {
  formatInitialCluster,
  type Assessment,
  type EtcdFacts,
  type HostFacts,
  type Member,
  type MemberState,
  type PeerProbe,
  type SystemFacts,
} from '../model';
import { majorityOf } from '../queries/quorum';
import { REQUIRED_TOOLS } from '../queries/tools';
import { addressOf, aHost, aMember, anInventoryHost, anUnreachableHost, secondsIn } from './scenario';

// Facts as the survey would gather them from a Kubespray cluster, for tests of the diagnosis and the planner.

/** `up` serves if enough others are up too. `blank` is a member whose host was reinstalled. */
export type Condition = Exclude<MemberState, 'serving' | 'running' | 'stray' | 'unknown'> | 'up' | 'blank' | 'spare';

const SSL = '/etc/ssl/etcd/ssl';
const GIB = 2 ** 30;

function aSystem(name: string, holdsEtcd: boolean): SystemFacts {
  return {
    ...{ hostname: name, architecture: 'x86_64', addresses: [addressOf(name)], clockOffsetMs: 0 },
    ...{ boot: `boot of ${name}`, installation: 'one image' },
    ...{ tools: REQUIRED_TOOLS, freeBytes: 40 * GIB, unsupportedLayout: null },
    leftovers: { dataDirs: holdsEtcd ? ['/var/lib/etcd'] : [], cas: holdsEtcd ? ['AA:01'] : [] },
  };
}

function listed(host: string): Member {
  const { id, name, peerUrls, clientUrls, isLearner } = aMember(host);
  return { id, name, peerUrls, clientUrls, isLearner };
}

/** `aSurvey({ n1: 'up', n2: 'unreachable', n3: 'unreachable', n4: 'spare' })`. `lastIndex` makes some logs longer. */
export function aSurvey(conditions: Record<string, Condition>, lastIndex: Record<string, number> = {}): HostFacts[] {
  const names = Object.keys(conditions).filter((name) => conditions[name] !== 'spare');
  const members = names.map(listed);
  const alive = names.filter((name) => conditions[name] === 'up' || conditions[name] === 'alive-to-peers');
  const hasQuorum = alive.length >= majorityOf(names.length);
  const probe = (name: string): PeerProbe => ({
    url: listed(name).peerUrls[0] ?? '',
    answer: alive.includes(name) ? 'answers' : conditions[name] === 'unreachable' ? 'silent' : 'refused',
    connectMs: alive.includes(name) ? 1 : null,
  });

  const etcdOf = (host: string, condition: Condition): EtcdFacts => {
    const { id, name, peerUrls, clientUrls } = listed(host);
    const [isUp, isWiped, index] = [condition === 'up', condition === 'wiped', lastIndex[host] ?? 100];
    const isRead = !isWiped && !(isUp && hasQuorum);
    const leaderId = hasQuorum ? listed(alive[0] ?? host).id : null;
    // No member is ahead of a quorum.
    const revision = hasQuorum && isUp ? Math.max(...names.map((one) => lastIndex[one] ?? 100)) : index;
    const counters = { raftIndex: index, revision, dbBytes: 2 ** 24, dbBytesInUse: 2 ** 24 };
    const unit = { unit: 'etcd.service', unitFile: '/etc/systemd/system/etcd.service' };
    return {
      cluster: 'main',
      install: {
        supervisor: 'systemd',
        distribution: 'kubespray',
        ...unit,
        configFile: '/etc/etcd.env',
        binary: '/usr/local/bin/etcd',
      },
      settings: {
        ...{ name, 'data-dir': '/var/lib/etcd', 'election-timeout': '5000', 'heartbeat-interval': '250' },
        ...{ 'initial-cluster': formatInitialCluster(members), 'initial-cluster-state': 'existing' },
        ...{ 'initial-advertise-peer-urls': peerUrls.join(), 'listen-peer-urls': peerUrls.join() },
        'advertise-client-urls': clientUrls.join(),
        'listen-client-urls': `${clientUrls.join()},https://127.0.0.1:2379`,
        ...{ 'cert-file': `${SSL}/member-${host}.pem`, 'key-file': `${SSL}/member-${host}-key.pem` },
        'trusted-ca-file': `${SSL}/ca.pem`,
      },
      ...{ version: '3.5.30', process: isUp ? 'running' : 'stopped', held: false, forceFlagIn: [], log: [] },
      status: isUp ? { ...counters, leaderId, errors: hasQuorum ? [] : ['etcdserver: no leader'] } : null,
      quorumProved: isUp && hasQuorum,
      membership: isWiped ? null : { clusterId: 'cdf818194e3a8c32', memberId: id, members },
      disk: {
        state: isWiped ? 'empty' : condition === 'damaged' ? 'damaged' : isRead ? 'intact' : 'unread',
        damage: condition === 'damaged' ? 'The database does not open.' : null,
        lastEntry: isRead ? { term: 2, index } : null,
        revision: isRead ? index : null,
        ...{ modifiedAt: secondsIn(-60), usedBytes: 2 ** 27, freeBytes: 40 * GIB },
      },
      peers: names.filter((other) => other !== host).map(probe),
      certificateFiles: ['ca', ...names.flatMap((one) => [`member-${one}`, `admin-${one}`, `node-${one}`])].flatMap(
        (file) => [`${file}.pem`, `${file}-key.pem`],
      ),
    };
  };

  return Object.entries(conditions).map(([name, condition]) => {
    if (condition === 'unreachable' || condition === 'alive-to-peers') return anUnreachableHost(name);
    const holdsEtcd = condition !== 'spare' && condition !== 'blank';
    return aHost(name, { system: aSystem(name, holdsEtcd), etcd: holdsEtcd ? [etcdOf(name, condition)] : [] });
  });
}

export function assessSurvey(hosts: HostFacts[]): Assessment {
  const inventoryHosts = hosts.map(({ name }) => anInventoryHost(name, { roles: ['etcd'] }));
  return assess(
    { path: '/srv/inventory/hosts.yaml', name: 'prod', hosts: inventoryHosts, certificateNames: [] },
    hosts,
  );
}
