import { describe, expect, test } from 'vitest';
import { assess } from '../../diagnosis/assess';
import { outliersAmong } from '../../diagnosis/outliers';
import { problemsIn } from '../../diagnosis/verdict';
import {
  ADMIN_KUBECONFIG,
  KUBELET_CERTIFICATE,
  type Assessment,
  type CertificateFacts,
  type HostFacts,
} from '../../model';
import { DAY_MS } from '../../queries/clock';
import { aKubernetesCluster } from '../../testing/kubernetes';
import { addressOf, secondsIn } from '../../testing/scenario';
import { assessSurvey, aSurvey, type Condition } from '../../testing/survey';
import { planRecovery } from '../plan';

const SSL = '/etc/ssl/etcd/ssl';
const PKI = '/etc/kubernetes/pki';
const ALL_UP = { n1: 'up', n2: 'up', n3: 'up' } as const;
const inDays = (days: number) => secondsIn(days * 86_400);

const aLeaf = (path: string, days: number, fields: Partial<CertificateFacts> = {}): CertificateFacts => ({
  ...{ path, subject: 'CN=leaf', issuer: 'CN=ca', notBefore: inDays(days - 365), notAfter: inDays(days) },
  ...{ names: [], isCa: false, fingerprint: path, signedBy: 'ca', ...fields },
});
const aCa = (path: string, keyFile?: string) =>
  aLeaf(path, 3000, { isCa: true, keyDigest: 'ca', keyFile, signedBy: undefined, notBefore: inDays(-999) });

/** An expired certificate keeps the survey out, so such a member shows neither status nor quorum. */
function certified(conditions: Record<string, Condition>, days: number): HostFacts[] {
  const members = Object.keys(conditions).filter((name) => conditions[name] !== 'spare');
  const names = ['127.0.0.1', ...members.map(addressOf)];
  const hosts = aSurvey(conditions);
  for (const host of hosts) {
    for (const etcd of host.etcd) {
      host.certificates = [
        aCa(`${SSL}/ca.pem`, `${SSL}/ca-key.pem`),
        ...members.map((name) => aLeaf(`${SSL}/member-${name}.pem`, days, { names })),
      ];
      if (days > 0) continue;
      Object.assign(etcd, { status: null, quorumProved: false });
      if (etcd.disk.state === 'unread')
        Object.assign(etcd.disk, { state: 'intact', lastEntry: { term: 2, index: 100 } });
      for (const probe of etcd.peers) if (probe.answer === 'answers') probe.answer = 'tls-error';
    }
  }
  return hosts;
}

const idsOf = ({ findings }: Assessment) => problemsIn(findings).map(({ id }) => id);
const findingOf = ({ findings }: Assessment, id: string) => findings.find((finding) => finding.id === id);
const planOf = (seen: Assessment, gone = []) => planRecovery(seen, { gone });
const renewing = (plan) => plan.steps.filter(({ action }) => action.kind === 'renew-certificates');
const waitsFor = (plan, id: string, earlier: string) =>
  plan.steps.find((step) => step.id === id).after.some((one) => one === earlier || waitsFor(plan, one, earlier));
const skew = (hosts: HostFacts[], offsets: number[]) => {
  offsets.forEach((offset, at) => (hosts[at].system.clockOffsetMs = offset));
  return assessSurvey(hosts);
};

describe('expiry', () => {
  test.each([[[]], [['n1']], [['n2', 'n3']], [['n1', 'n2', 'n3']]])(
    'is the one finding, and gives the same plan, with %j between two starts',
    (down) => {
      const stepsOf = (plan) => plan.steps.map(({ id, after, action }) => ({ id, after, action }));
      const seen = assessSurvey(
        certified({ ...ALL_UP, ...Object.fromEntries(down.map((name) => [name, 'stopped'])) }, -2),
      );
      const plan = planOf(seen);
      expect([idsOf(seen), plan.strategy, renewing(plan).length]).toEqual([['cert-expired'], 'repair', 3]);
      expect(stepsOf(plan)).toEqual(stepsOf(planOf(assessSurvey(certified(ALL_UP, -2)))));
    },
  );

  test('is repaired before any member is removed, and not on the gone host', () => {
    const seen = assessSurvey(certified({ n1: 'up', n2: 'up', n3: 'unreachable', n4: 'spare' }, -2));
    const plan = planOf(seen, [{ host: 'n3', replacement: 'n4' }]);
    expect([idsOf(seen)[0], plan.strategy]).toEqual(['cert-expired', 'repair']);
    expect(renewing(plan).map(({ host }) => host)).toEqual(['n1', 'n2']);
    expect(waitsFor(plan, 'etcd/remove/n3', 'certificates/renew/n2')).toBe(true);
    expect(waitsFor(plan, 'install/n4/authority', 'certificates/copies/n1')).toBe(true);
  });

  test('within 30 days is a warning, and is repaired one host at a time after a snapshot', () => {
    expect(findingOf(assessSurvey(certified(ALL_UP, 31)), 'cert-expiring')).toBeUndefined();
    const seen = assessSurvey(certified(ALL_UP, 29));
    expect([idsOf(seen), findingOf(seen, 'cert-expiring').hosts]).toEqual([[], ['n1', 'n2', 'n3']]);
    expect(waitsFor(planOf(seen), 'certificates/renew/n1', 'etcd/snapshot')).toBe(true);
    expect(waitsFor(planOf(seen), 'certificates/renew/n2', 'etcd/renewed/n1')).toBe(true);
  });

  test('that is still to come does not hold up another repair', () => {
    const plan = planOf(assessSurvey(certified({ ...ALL_UP, n3: 'stopped' }, 10)));
    expect([plan.title, renewing(plan)]).toEqual(['Start n3', []]);
  });

  test("of a former host's leftover certificate is no finding", () => {
    const hosts = certified(ALL_UP, 300);
    hosts[0].certificates.push(aLeaf(`${SSL}/member-old.pem`, -9), aLeaf(`${SSL}/admin-old.pem`, -9));
    expect(findingOf(assessSurvey(hosts), 'cert-expired')).toBeUndefined();
  });

  test.each([
    [{ keyFile: undefined }, 'external authority'],
    [{ notAfter: inDays(-1) }, 'never makes or extends'],
    [{ keyDigest: 'other' }, 'No authority on n1 signed'],
  ])('under an authority with %j is explained and refused', (fields, words) => {
    const hosts = certified(ALL_UP, -2);
    for (const { certificates } of hosts) Object.assign(certificates[0], fields);
    const seen = assessSurvey(hosts);
    expect(seen.findings[0].repair).toContain(words);
    expect(planOf(seen)).toMatchObject({
      steps: [],
      refusals: expect.arrayContaining([expect.stringContaining(words)]),
    });
  });
});

describe('clocks', () => {
  test('one wrong host is named, and no certificate is issued', () => {
    const seen = skew(certified(ALL_UP, -2), [0, 0, -3_600_000]);
    expect(idsOf(seen)).toEqual(['clock-skew', 'cert-expired']);
    expect(seen.findings[0].summary).toBe('The clock of n3 is 60 min behind the rest of the cluster.');
    expect(planOf(seen)).toMatchObject({ steps: [], refusals: [expect.stringContaining('timedatectl set-ntp true')] });
  });

  test('a wrong spare stands in the way only as a replacement', () => {
    const late = skew(certified({ n4: 'spare', ...ALL_UP, n3: 'unreachable' }, 300), [DAY_MS]);
    expect(planOf(late, [{ host: 'n3', replacement: 'n4' }]).refusals).toEqual([
      expect.stringContaining('clock of n4'),
    ]);
    expect(planOf(late, [{ host: 'n3', replacement: null }]).refusals).toEqual([]);
  });

  test("the operator's own being off by an hour is a warning, and blames no host", () => {
    const seen = skew(certified(ALL_UP, -2), [3_600_000, 3_600_000, 3_601_000]);
    expect(findingOf(seen, 'clock-skew')).toMatchObject({ severity: 'warning', hosts: [] });
    expect(renewing(planOf(seen))).toHaveLength(3);
  });

  test.each([400, -400])('hosts that all jumped by %i days get no certificates from that date', (days) => {
    const seen = skew(certified(ALL_UP, 300), Array(3).fill(days * DAY_MS));
    expect([idsOf(seen), seen.findings[0].symptoms[0].id]).toEqual([['clock-skew'], 'cert-expired']);
    expect(planOf(seen).steps).toEqual([]);
  });
});

describe('addresses', () => {
  const moved = (ip: string | null) => {
    const hosts = certified({ ...ALL_UP, n3: 'stopped' }, 300);
    hosts[2].system.addresses = ['192.0.2.99'];
    const { inventory } = assessSurvey(hosts);
    inventory.hosts[2].bindAddress = ip;
    return assess(inventory, hosts);
  };

  test('a new address goes into the certificate, the configuration and the member list before the start', () => {
    const seen = moved('192.0.2.99');
    const plan = planOf(seen);
    expect(idsOf(seen)).toEqual(['address-mismatch']);
    expect(renewing(plan)).toMatchObject([{ action: { host: 'n3', renewals: [{ addNames: ['192.0.2.99'] }] } }]);
    expect(plan.steps.find(({ id }) => id === 'etcd/move/n3/url').action.to).toEqual(['https://192.0.2.99:2380']);
    expect(waitsFor(plan, 'etcd/start/n3', 'etcd/move/n3/url')).toBe(true);
  });

  test('a new address is never guessed, since an interface may only be down', () => {
    const seen = moved(addressOf('n3'));
    expect([seen.findings[0].repair, planOf(seen).steps]).toEqual([expect.stringContaining('set its "ip"'), []]);
  });
});

describe('Kubernetes', () => {
  const expired = (hosts: HostFacts[]) => {
    for (const host of hosts) {
      const isWorker = host.name === 'w1';
      host.certificates = [
        aCa(`${PKI}/ca.crt`, isWorker ? undefined : `${PKI}/ca.key`),
        aLeaf(KUBELET_CERTIFICATE, isWorker ? -1 : 200, { subject: `O=system:nodes, CN=system:node:${host.name}` }),
        aLeaf(ADMIN_KUBECONFIG, -1),
        aLeaf('/etc/kubernetes/scheduler.conf', -1),
      ];
    }
  };
  const shape = { etcd: ALL_UP, stacked: true, workers: { w1: 'up' } } as const;

  test("a worker gets its kubelet's certificate from a control-plane host, and no other", () => {
    const plan = planOf(aKubernetesCluster(shape, expired));
    expect(renewing(plan).at(-1)).toMatchObject({
      optional: true,
      action: { host: 'w1', restartsKubelet: true, renewals: [{ path: KUBELET_CERTIFICATE, signer: { host: 'n1' } }] },
    });
    expect(plan.steps.find(({ id }) => id === 'kubernetes/restart/n2').action.components).toEqual(['kube-scheduler']);
    expect(waitsFor(plan, 'kubernetes/restart/n2', 'kubernetes/restart/n1')).toBe(true);
  });

  test("a kubelet's short-lived certificate is no warning while the kubelet still has time to replace it", () => {
    const seen = aKubernetesCluster(shape, (hosts) => {
      const fields = { subject: 'CN=system:node:w1', notBefore: inDays(-3) };
      hosts[3].certificates = [aCa(`${PKI}/ca.crt`), aLeaf(KUBELET_CERTIFICATE, 4, fields)];
    });
    expect(findingOf(seen, 'cert-expiring')).toBeUndefined();
  });

  test.each([
    [['a', 'a', 'b'], ['n3']],
    [['a', '', 'a'], ['n2']],
    [['ab', 'ba', 'ab'], undefined],
    [['a', 'ab', 'a'], undefined],
    [['ba', 'a', 'a'], ['n1']],
  ])('the encryption keys %j blame %j', (keys, blamed) => {
    const seen = aKubernetesCluster(shape, (hosts) =>
      keys.forEach((digests, at) => {
        const encryption = { path: '/etc/keys.yaml', digests: [...digests] };
        hosts[at].kubernetes.controlPlane.keys = { serviceAccount: 'same', encryption };
      }),
    );
    expect(findingOf(seen, 'encryption-key-mismatch')?.hosts).toEqual(blamed);
  });
});

test('another authority is blamed on its host, and one that is being replaced on none', () => {
  const hosts = certified(ALL_UP, 300);
  const next = { ...aCa(`${SSL}/ca.pem`), keyDigest: 'next' };
  hosts[1].certificates.push(next);
  expect(idsOf(assessSurvey(hosts))).toEqual([]);
  hosts[1].certificates.shift();
  expect(problemsIn(assessSurvey(hosts).findings)).toMatchObject([{ id: 'ca-mismatch', hosts: ['n2'] }]);
});

test.each([
  ['aaa', ''],
  ['aba', 'b'],
  ['ab', 'ab'],
  ['aabbc', 'aabbc'],
  ['', ''],
])('among %j, the odd ones are %j', (all, odd) => {
  expect(outliersAmong([...all], (a, b) => a === b).join('')).toBe(odd);
});
