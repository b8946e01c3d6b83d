import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LabHost } from '../electron/drill/host';
import { machine, together } from '../electron/drill/machine';
import { connectFlags } from '../electron/drill/scenario';
import { run, sh } from '../electron/host';
import { BUILT_COMMAND } from './support/cli';
import { expect, expectHealthy, expectOutcome, test } from './support/fixtures';
import { makeKey } from './support/ssh';

const RECOVER = ['recover', '--replace', 'n2=n4', '--replace', 'n3=n5', '--confirm-off', '--yes'];

/** Runs the command in a terminal, and types the answers to its questions in turn. */
async function inTerminal(args: string[], answers: [prompt: RegExp, text: string][]) {
  const command = sh`${process.execPath} ${BUILT_COMMAND} ${args}`.text;
  const child = spawn('script', ['-qec', command, '/dev/null'], { timeout: 280_000 });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
    if (answers[0]?.[0].test(screen)) child.stdin.write(`${answers.shift()![1]}\r`);
  });
  const [code] = await once(child, 'close');
  return { code, screen };
}

const reloadSshd = sh`systemctl restart ssh`;
const running = (hosts: LabHost[]) => hosts.filter((host) => host.isOn);

test('lost quorum is recovered through a bastion, with a passphrase and a sudo password', async ({
  startDrill,
  home,
}) => {
  const { lab, etcd, member, spares, connect } = await startDrill('quorum-lost');
  const nodes = running(lab.hosts);
  const [bastion] = await lab.boot(['bastion']);
  appendFileSync(connect.inventory, `\n[bastion]\nbastion ansible_host=${bastion.address}\n`);
  await run(machine, sh`ssh-keygen -q -p -P '' -N 'open sesame' -f ${lab.privateKey}`);
  const harden = sh`
    echo 'ops:sudo-Secret-9' | chpasswd
    printf '%s\\n' 'ops ALL=(ALL) ALL' 'Defaults requiretty' >/etc/sudoers.d/operator
    printf '%s\\n' ${`AllowUsers ops@${bastion.address}`} 'DisableForwarding yes' >/etc/ssh/sshd_config.d/hard.conf
    ${reloadSshd}`;
  await together(nodes.map((host) => host.run(harden)));

  const { code, screen } = await inTerminal(
    [...RECOVER, ...connectFlags(connect)],
    [
      [/Passphrase for .*: $/, 'open sesame'],
      [/sudo password for ops: $/, 'sudo-Secret-9'],
    ],
  );
  expect(code, screen).toBe(0);
  await expectHealthy(etcd, [member(1), ...spares]);
  expect(screen.match(/Passphrase for|sudo password for/g)).toHaveLength(2);
  expect(screen + (await run(machine, sh`find ${home} -type f -exec cat {} +`))).not.toMatch(/open sesame|sudo-Secret/);
});

test('lost quorum is recovered where only certificates may log in @long', async ({ startDrill }) => {
  const { lab, etcd, member, spares, requorum } = await startDrill('quorum-lost');
  const ca = await makeKey(join(lab.folder, 'authority'));
  await run(machine, sh`ssh-keygen -q -s ${ca} -I operator -n ops ${lab.privateKey}.pub`);
  const certificatesOnly = sh`
    cat >/etc/ssh/users.pub
    printf '%s\\n' 'TrustedUserCAKeys /etc/ssh/users.pub' 'AuthorizedKeysFile none' >/etc/ssh/sshd_config.d/ca.conf
    ${reloadSshd}`;
  const stdin = readFileSync(`${ca}.pub`);
  await together(running(lab.hosts).map((host) => host.run(certificatesOnly, { stdin })));

  await expectOutcome(requorum([...RECOVER, '--json']));
  await expectHealthy(etcd, [member(1), ...spares]);
  expect(await spares[0].run(sh`journalctl -q`)).toMatch(/Accepted publickey for ops .* ED25519-CERT/);
});
