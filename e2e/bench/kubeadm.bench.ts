import { SCENARIOS } from '../../electron/drill/scenarios';
import { sh } from '../../electron/host';
import { test } from '../support/fixtures';
import { expectControlPlane } from '../support/kubernetes';
import { measure, onDrill, seconds } from './measure';
import { timedRecovery } from './timed';

test('kubeadm, two of three', ({ requorum, home }) =>
  measure('kubeadm: two of three are lost, the endpoint among them', () =>
    onDrill(SCENARIOS['kubeadm-quorum-lost'], {}, async (drill) => {
      const run = await timedRecovery(requorum, home, drill, [
        '--replace',
        'n1=n4',
        '--replace',
        'n2=n5',
        '--confirm-off',
      ]);
      await expectControlPlane(drill, ['n3', 'n4', 'n5']);
      return {
        'first write, s': run.until('service-restored'),
        'API server ready, s': run.untilLogged('The API server on n3 is ready.'),
        'three nodes joined, s': run.until('step-ended', /kubernetes\/join/),
        'whole command, s': run.whole,
      };
    }),
  ));

// The usual procedure, with no pause, no check and no backup. It leaves the endpoint and the Nodes as they were.
const BY_HAND = sh`
  cd /etc/kubernetes; mkdir /root/held; mv manifests/*.yaml /root/held/
  pkill -KILL -x kube-apiserver
  while pgrep '^(etcd|kube-)' >/dev/null; do sleep 0.1; done
  healthy() { until curl -fs -m 1 http://127.0.0.1:2381/health >/dev/null; do sleep 0.1; done; }
  sed 's/^    - etcd$/&\\n    - --force-new-cluster/' /root/held/etcd.yaml >/root/forced.yaml
  mv /root/forced.yaml manifests/etcd.yaml; healthy
  mv /root/held/etcd.yaml manifests/
  while pgrep -f '^etcd --force-new-cluster' >/dev/null; do sleep 0.1; done; healthy
  mv /root/held/*.yaml manifests/
  until curl -fsk -m 1 https://127.0.0.1:6443/readyz >/dev/null; do sleep 0.1; done`;

test('kubeadm, two of three by hand', () =>
  measure('kubeadm: two of three are lost, by the by-hand script', () =>
    onDrill(SCENARIOS['kubeadm-quorum-lost'], {}, async ({ lab }) => ({
      'API server ready, s': await seconds(() => lab.host('n3').run(BY_HAND, { timeoutMs: 600_000 })),
    })),
  ));
