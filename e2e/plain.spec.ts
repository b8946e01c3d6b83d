import { CONFIG_FILE } from '../electron/drill/plain';
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, test, YES } from './support/fixtures';

const REPLACE_TWO = ['--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off'];

test('etcd with a YAML --config-file is recovered from lost quorum', async ({ startDrill }) => {
  const { lab, etcd, requorum } = await startDrill('plain-quorum-lost');
  const [n1, n4, n5] = ['n1', 'n4', 'n5'].map((name) => lab.host(name));
  await expectOutcome(requorum(['recover', ...REPLACE_TWO, ...YES]));
  await expectHealthy(etcd, [n1, n4, n5]);

  expect(await n4.run(sh`ls /etc/etcd/pki`)).toBe('ca.crt\npeer-n4.crt\npeer-n4.key\nserver.crt\nserver.key\n');
  const certificate = await n4.run(sh`openssl x509 -in /etc/etcd/pki/peer-n4.crt -noout -subject -ext subjectAltName`);
  expect(certificate).toMatch(/CN ?= ?n4/);
  expect(certificate).not.toContain(n1.address);
  for (const host of [n1, n4, n5]) {
    const config = await host.read(CONFIG_FILE);
    expect(config).toMatch(/^# This member.\n/);
    expect(config).not.toContain(lab.host('n2').address);
  }
  await n4.powerOff();
  await n4.powerOn();
  await etcd.gateway.caughtUp([n4]);
  await expectHealthy(etcd, [n1, n4, n5]);
});

test('a force flag in the YAML file is removed before a start, and a wiped member rejoins @long', async ({
  startDrill,
}) => {
  const { lab, etcd, requorum } = await startDrill('plain-healthy');
  await lab.host('n1').run(sh`echo 'force-new-cluster: yes' >>${CONFIG_FILE}`);
  await lab.host('n3').run(sh`systemctl stop etcd; rm -r /srv/etcd/member`);
  const { findings } = (await requorum(['diagnose', '--json'])).json();
  expect(findings.map(({ id }) => id)).toEqual(expect.arrayContaining(['force-flag-left', 'member-wiped']));
  await expectOutcome(requorum(['recover', ...YES]));
  expect(await lab.host('n1').read(CONFIG_FILE)).not.toContain('force-new-cluster');
  await expectHealthy(etcd, etcd.members);
});
