import { CONFIG_FILE } from '../electron/drill/plain';
import { sh } from '../electron/host';
import { expect, expectHealthy, expectOutcome, membersOf, test, YES } from './support/fixtures';

const UNIT = '/etc/systemd/system/etcd.service';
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

test('newer data outside the usual folders is not taken for a wiped member when its unit is gone', async ({
  startDrill,
}) => {
  const { lab, etcd, requorum } = await startDrill('plain-healthy');
  const [n1, n2, n3] = etcd.members;
  await etcd.lead(n2);
  await etcd.stop(n1);
  await etcd.write(20, [n2, n3]);
  await n2.powerOff();
  await n3.run(
    sh`systemctl disable -q etcd; systemctl kill -s KILL etcd; systemctl stop etcd; mv ${UNIT} /root; systemctl daemon-reload`,
  );
  await etcd.start(n1);

  const { findings } = (await requorum(['diagnose', '--json'])).json();
  expect(findings).toContainEqual(expect.objectContaining({ id: 'service-missing', hosts: ['n3'] }));
  const refused = await requorum(['recover', '--replace', 'n2=n4', '--replace', 'n3=n3', '--confirm-off', ...YES]);
  expect([refused.code, refused.json().outcome]).toEqual([3, 'refused']);

  await n3.run(sh`mv /root/etcd.service ${UNIT}; systemctl daemon-reload`);
  await expectOutcome(requorum(['recover', '--replace', 'n2=n4', ...YES]));
  await expectHealthy(etcd, [n1, n3, lab.host('n4')]);
});

test('a locked CA key is refused, a log folder is made, and a learner that systemd gave up on is started @long', async ({
  startDrill,
}) => {
  const { lab, etcd, requorum } = await startDrill('plain-healthy');
  const [n1, n2, n3, n4] = lab.hosts;
  const replace = ['recover', '--replace', 'n3=n4', ...YES];
  await n3.powerOff();
  await n1.run(
    sh`cd /etc/etcd/pki; mv ca.key /root; openssl pkey -in /root/ca.key -aes256 -passout pass:word -out ca.key`,
  );
  const refused = await requorum(replace);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining('has a passphrase')]);
  expect(await membersOf(etcd, n1)).toHaveLength(3);

  await n1.run(sh`mv /root/ca.key /etc/etcd/pki/; echo 'log-outputs: [/var/log/etcd/etcd.log]' >>${CONFIG_FILE}`);
  // Its first start fails for good.
  const once = `[Service]\nRestart=no\nExecStartPre=/bin/sh -c 'test -e /run/tried || ! touch /run/tried'\n`;
  await n4.write(`${UNIT}.d/once.conf`, once);
  await expectOutcome(requorum(replace));
  await expectHealthy(etcd, [n1, n2, n4]);
  expect(await n4.run(sh`ls /run/tried /var/log/etcd`)).toContain('etcd.log');
});
