import type { LabHost } from '../../electron/drill/host';
import { until } from '../../electron/drill/machine';
import { sh } from '../../electron/host';
import { expect, expectHealthy, test } from '../support/fixtures';
import { draw, pick, SEED } from './seed';

test.setTimeout(60 * 60_000);

const KEY = '/drill/[0-9a-f-]{36}/[0-9]+';
const WRITERS = 8;

/** The keys in a member's log, found by a plain search that owes nothing to Requorum's reader. */
async function keysInLog(host: LabHost) {
  // Each key is followed by its value, which repeats its number.
  const found = await host.run(
    sh`grep -ahoP ${`${KEY}(?=\\x12[\\x00-\\x1f]value )`} /var/lib/etcd/member/wal/*.wal || true`,
  );
  return new Set(found.split('\n'));
}

/** The keys that are left after etcd's own force-new-cluster, on a copy of the same disk. */
async function keysAfterPlainForce(host: LabHost) {
  const url = 'http://127.0.0.1:12379';
  const output = await host.run(
    sh`
      PATH=$PATH:/root/tools; rm -rf /root/copy; cp -a /var/lib/etcd /root/copy
      serve() {
        etcd --data-dir /root/copy --listen-client-urls ${url} --advertise-client-urls ${url} "$@" \\
          --listen-peer-urls http://127.0.0.1:12380 --heartbeat-interval 10 --election-timeout 50 >/dev/null 2>&1 &
        served=0; etcdctl --endpoints ${url} --command-timeout 10s get --prefix /drill/ --keys-only || served=1
        kill -s KILL $!; wait $! 2>/dev/null || true; return $served
      }
      serve --force-new-cluster || serve || serve`,
    { timeoutMs: 120_000 },
  );
  return new Set(output.split('\n'));
}

const layouts = {
  systemd: { scenario: 'healthy', crash: sh`systemctl kill -s KILL etcd; systemctl stop etcd` },
  'static pods': {
    scenario: 'kubeadm-healthy',
    crash: sh`pkill -KILL -x etcd; systemctl stop kubelet; pkill -KILL -x etcd || true`,
  },
};

async function crashRepeatedly({ startDrill, startWriter }, layout: keyof typeof layouts, crashes: number) {
  const { scenario, crash } = layouts[layout];
  const { etcd, requorum } = await startDrill(scenario);
  const hosts: LabHost[] = etcd.members;
  for (const host of hosts)
    await host.run(sh`mkdir /root/tools; cp /proc/$(pidof etcd)/root/usr/local/bin/etcd* /root/tools`);
  const total = { acknowledged: 0, notOnDisk: 0, lostByPlainForce: 0 };

  for (let round = 0; round < crashes; round++) {
    const earlier = new Set(etcd.keys.keys());
    const writers = Array.from({ length: WRITERS }, (_, at) => startWriter(etcd, [hosts[at % hosts.length]], 0));
    const enough = earlier.size + draw(30, 200);
    await until('the writers to get going', () => etcd.keys.size >= enough);
    await Promise.all(hosts.map((host) => host.run(crash)));
    await Promise.all(writers.map((writer) => writer.stop()));
    const [survivor, ...lost] = pick(hosts, 3);
    for (const host of lost) await host.run(sh`rm -r /var/lib/etcd/member`);

    const [onDisk, afterPlainForce] = await Promise.all([keysInLog(survivor), keysAfterPlainForce(survivor)]);
    for (const key of [...etcd.keys.keys()].filter((key) => !earlier.has(key))) {
      total.acknowledged++;
      if (onDisk.has(key)) total.lostByPlainForce += Number(!afterPlainForce.has(key));
      else total.notOnDisk += Number(etcd.keys.delete(key));
    }
    const recovery = await requorum(['recover', '--yes']);
    expect(recovery.code, recovery.stderr + recovery.stdout).toBe(0);
    await expectHealthy(etcd, hosts);
  }
  // Without this, a search that found nothing would pass.
  expect(total.notOnDisk).toBeLessThan(total.acknowledged / 2);
  console.log(`seed ${SEED}, ${layout}, ${crashes} crashes: Requorum lost 0; ${JSON.stringify(total)}`);
}

test('a crash loses no write that the survivor holds', ({ startDrill, startWriter }) =>
  crashRepeatedly({ startDrill, startWriter }, 'systemd', 2));

test('46 crashes under systemd @chaos', ({ startDrill, startWriter }) =>
  crashRepeatedly({ startDrill, startWriter }, 'systemd', 46));

test('4 crashes under kubeadm @chaos', ({ startDrill, startWriter }) =>
  crashRepeatedly({ startDrill, startWriter }, 'static pods', 4));
