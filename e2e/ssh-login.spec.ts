import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { machine, until } from '../electron/drill/machine';
import { run, sh } from '../electron/host';
import type { Fleet } from '../electron/ssh/types';
import { expect, test } from './support/fixtures';
import { loginTools } from './support/login-tools';
import { aTarget, failureOf, makeKey, sharedLab, whoAmI } from './support/ssh';

const ssh = sharedLab(['n1', 'n2', 'bastion']);
const host = (name: string) => ssh.lab.host(name);
const nodes = () => [host('n1'), host('n2')];
const local = (name: string) => join(ssh.home, '.ssh', name);
const text = (file: string) => readFileSync(file, 'utf8');
const expectBoth = async (fleet: Fleet) =>
  expect(await Promise.all(['n1', 'n2'].map((name) => whoAmI(fleet.shell(name))))).toEqual(['root@n1', 'root@n2']);

async function authorize(key: string, user = 'ops', hosts = ssh.lab.hosts) {
  for (const each of hosts) await each.run(sh`cat >>/home/${user}/.ssh/authorized_keys`, { stdin: text(`${key}.pub`) });
  return key;
}

async function withAgent(keys: string[], use: (socket: string) => Promise<void>) {
  const socket = join(ssh.lab.folder, 'agent');
  const agent = spawn('ssh-agent', ['-D', '-a', socket]);
  try {
    await until('the agent', () => existsSync(socket));
    await run(machine, sh`SSH_AUTH_SOCK=${socket} ssh-add -q ${keys}`);
    await use(socket);
  } finally {
    agent.kill();
    await until('the agent to end', () => !existsSync(socket));
  }
}

test.describe('logins', () => {
  test('a passphrase is asked once for all hosts, and again only if it was wrong', async () => {
    const privateKey = await authorize(await makeKey(local('locked'), { passphrase: 'open sesame' }));
    const { fleet, questions } = ssh.connect({ privateKey, answers: ['wrong', 'open sesame'] });
    await expectBoth(fleet);
    expect(questions.map(({ title }) => title)).toEqual(Array(2).fill(`Passphrase for ${privateKey}`));
    expect(fleet.redact('open sesame')).toBe('[secret]');

    const port = await ssh.sshd(nodes(), 'PasswordAuthentication no');
    const alone = ssh.connect({ privateKey, target: { port } });
    expect((await failureOf(alone.shell)).message).toContain('could not be unlocked');
    await failureOf(alone.fleet.shell('n2'));
    expect(alone.questions).toHaveLength(1);
    alone.fleet.askAgain();
    await failureOf(alone.shell);
    expect(alone.questions).toHaveLength(2);
  });

  test('default keys of each type and format work, and one that no host takes stays locked @long', async () => {
    await makeKey(local('id_ed25519'), { passphrase: 'never asked' });
    await authorize(await makeKey(local('id_ecdsa'), { type: 'ecdsa' }));
    const { shell, questions } = ssh.connect({ privateKey: undefined });
    expect(await whoAmI(shell)).toBe('root@n1');
    expect(questions).toEqual([]);

    const pem = await makeKey(local('old.pem'), {
      type: 'rsa',
      passphrase: 'classic',
      flags: ['-m', 'PEM', '-b', '2048'],
    });
    await authorize(pem);
    await run(machine, sh`rm ${pem}.pub; sed -i 's/$/\\r/' ${pem}`);
    await expectBoth(ssh.connect({ privateKey: pem, answers: ['classic'] }).fleet);
  });

  test("the right key is found in an agent that holds more than sshd's six tries", async () => {
    const port = await ssh.sshd(nodes());
    const others = await Promise.all(Array.from({ length: 14 }, (_, index) => makeKey(local(`other${index}`))));
    await withAgent([...others, ssh.lab.privateKey], async (socket) => {
      writeFileSync(local('config'), `IdentityAgent ${socket}\n`);
      await expectBoth(ssh.connect({ privateKey: undefined, target: { port } }).fleet);
      writeFileSync(local('config'), `IdentityAgent ${socket}\nIdentitiesOnly yes\n`);
      const only = ssh.connect({ privateKey: others[0], target: { port } });
      expect((await failureOf(only.shell)).cause).toBe('login-denied');
    });
  });

  test('one password serves login and sudo on all hosts, by either method @long', async () => {
    const user = await ssh.addUser(nodes(), 'typist', { password: 'pä$s "word', sudoers: 'ALL' });
    for (const method of ['PasswordAuthentication yes', 'KbdInteractiveAuthentication yes']) {
      const port = await ssh.sshd(nodes(), method, 'PubkeyAuthentication no', 'PasswordAuthentication no');
      const { fleet, questions } = ssh.connect({ user, target: { port }, answers: ['typo', 'pä$s "word'] });
      await expectBoth(fleet);
      expect(questions.map(({ title }) => title)).toEqual(Array(2).fill('SSH password for typist'));
      await expectBoth(ssh.connect({ user, target: { port, password: 'pä$s "word' } }).fleet);
      const wrong = await failureOf(ssh.connect({ user, target: { port, password: 'typo' } }).shell);
      expect(wrong).toMatchObject({ cause: 'login-denied', message: expect.stringContaining('rejected the password') });
    }
  });

  test('a one-time code after a key is asked for each host, and never reused', async () => {
    for (const each of nodes()) {
      await each.write('/etc/codes', `HOTP ops - ${Buffer.from('12345678901234567890').toString('hex')}\n`, {
        mode: 0o600,
      });
      await each.write('/etc/pam.d/code', 'auth required pam_oath.so usersfile=/etc/codes\n@include common-account\n');
    }
    const port = await ssh.sshd(
      nodes(),
      ...[
        'PAMServiceName code',
        'KbdInteractiveAuthentication yes',
        'AuthenticationMethods publickey,keyboard-interactive',
      ],
    );
    // The first code for that secret, from RFC 4226.
    const { fleet, questions } = ssh.connect({ target: { port }, answers: ['755224', '755224'] });
    await expectBoth(fleet);
    expect(questions.map(({ title }) => title).sort()).toEqual(['n1 asks', 'n2 asks']);
    expect(questions[0].detail).toContain('One-time password');
  });

  test('root logs in where there is no sudo', async () => {
    await host('n2').run(sh`cp -r /home/ops/.ssh /root/; mv /usr/bin/sudo /usr/bin/sudo.off`);
    expect(await whoAmI(ssh.connect({ user: 'root' }).fleet.shell('n2'))).toBe('root@n2');
    const failure = await failureOf(ssh.connect().fleet.shell('n2'));
    await host('n2').run(sh`mv /usr/bin/sudo.off /usr/bin/sudo`);
    expect(failure).toMatchObject({ cause: 'sudo-denied', message: expect.stringContaining('sudo: not found') });
  });

  test('a wrong sudo password is sent once, however many scripts wait', async () => {
    const user = await ssh.addUser([host('n1')], 'forgetful', { password: 'right', sudoers: 'ALL' });
    const { shell } = ssh.connect({ user, target: { sudoPassword: 'wrong' } });
    const failures = [...(await Promise.all([1, 2, 3, 4].map(() => failureOf(shell)))), await failureOf(shell)];
    for (const { message } of failures) expect(message).toBe('sudo on n1 rejected the password of forgetful.');
    const log = await host('n1').run(sh`journalctl --sync; journalctl -q`);
    expect(log.match(/authentication failure.*forgetful/g)).toHaveLength(1);

    const asked = ssh.connect({ user, askSudoPassword: true, answers: ['right'] });
    await Promise.all([1, 2, 3, 4].map(() => whoAmI(asked.shell)));
    expect(asked.questions).toHaveLength(1);
  });

  test('each failure names its cause', async () => {
    const outsider = await ssh.addUser([host('n1')], 'outsider', { password: 'pw', sudoers: '' });
    const cause = async (setup: Parameters<typeof ssh.connect>[0]) => failureOf(ssh.connect(setup).shell);
    expect(await cause({ target: { port: 2 } })).toMatchObject({ cause: 'refused' });
    expect(await cause({ target: { address: '-oProxyCommand=id' } })).toMatchObject({ cause: 'name-unknown' });
    expect(await cause({ privateKey: local('missing') })).toMatchObject({
      cause: 'login-denied',
      message: expect.stringContaining('missing does not exist'),
    });
    expect(await cause({ user: outsider, answers: ['pw'] })).toMatchObject({
      cause: 'sudo-denied',
      message: expect.stringContaining('not in the sudoers file'),
    });
  });
});

test.describe('host keys', () => {
  test('new keys are confirmed in one batch and recorded, whatever the inventory says', async () => {
    const knownHosts = local('known_hosts');
    const target = {
      sshArguments: ['-o', 'StrictHostKeyChecking=no', '-o', `UserKnownHostsFile=${ssh.lab.knownHosts}`],
    };
    const refused = ssh.connect({ knownHosts: undefined, target });
    expect((await failureOf(refused.shell)).cause).toBe('host-key-unknown');
    expect(existsSync(knownHosts)).toBe(false);

    writeFileSync(knownHosts, '# no newline at the end');
    writeFileSync(local('config'), 'HashKnownHosts yes');
    const { fleet, questions } = ssh.connect({ knownHosts: undefined, target, answers: ['yes'] });
    await expectBoth(fleet);
    const printed = await run(machine, sh`ssh-keygen -l -F ${host('n2').address} -f ${knownHosts}`);
    const fingerprint = /SHA256:\S+/.exec(printed)![0];
    expect(questions).toMatchObject([{ kind: 'host-keys', keys: [{ host: 'n1' }, { host: 'n2', fingerprint }] }]);
    expect(text(knownHosts)).not.toContain(host('n2').address);
    await expectBoth(ssh.connect({ knownHosts }).fleet);
  });

  test('a changed key stops the host until the advice is followed, and a revoked one always', async () => {
    const port = await ssh.sshd([host('n1')]);
    const knownHosts = local('known_hosts');
    writeFileSync(knownHosts, `[${host('n1').address}]:${port} ${host('n2').hostKey}`);
    const { shell, questions } = ssh.connect({ knownHosts, acceptNewHostKeys: true, target: { port } });
    const { cause, message, advice } = await failureOf(shell);
    expect([cause, message]).toEqual(['host-key-changed', expect.stringContaining('known_hosts, line 1')]);
    await machine.exec(advice.slice(advice.indexOf('ssh-keygen')));
    expect(await whoAmI(shell)).toBe('root@n1');
    expect(questions).toEqual([]);

    writeFileSync(knownHosts, `${text(knownHosts)}@revoked * ${host('n1').hostKey}`);
    const revoked = ssh.connect({ knownHosts, acceptNewHostKeys: true, target: { port } });
    expect((await failureOf(revoked.shell)).message).toContain('is revoked');
  });

  test('a host that is known by its RSA key alone is not taken for changed @long', async () => {
    const rsa = await makeKey(join(host('n1').root, 'etc/ssh/rsa'), { type: 'rsa', flags: ['-b', '2048'] });
    const port = await ssh.sshd([host('n1')], 'HostKey /etc/ssh/ssh_host_ed25519_key', 'HostKey /etc/ssh/rsa');
    writeFileSync(local('known_hosts'), `[${host('n1').address}]:${port} ${text(`${rsa}.pub`)}`);
    expect(await whoAmI(ssh.connect({ knownHosts: undefined, target: { port } }).shell)).toBe('root@n1');
  });
});

test.describe('bastions', () => {
  const bastion = () => aTarget('bastion', host('bastion').address);
  const logins = async () =>
    (await host('bastion').run(sh`journalctl --sync; journalctl -q`)).split('Accepted ').length;

  test("Kubespray's bastion carries many hosts over one connection", async () => {
    const port = await ssh.sshd([host('n1')], 'MaxStartups 100');
    const before = await logins();
    const { fleet } = ssh.connect({ target: { address: host('n1').address, port, bastion: bastion() } });
    const seen = await Promise.all(Array.from({ length: 14 }, (_, index) => whoAmI(fleet.shell(`alias${index}`))));
    expect(seen).toEqual(Array(14).fill('root@n1'));
    expect(await logins()).toBe(before + 1);
  });

  test('a chain of jumps, from an included config with aliases', async () => {
    writeFileSync(local('config'), 'Include conf.d/*\nHost *\n  User ops\n');
    await run(machine, sh`mkdir ${local('conf.d')}`);
    writeFileSync(
      local('conf.d/lab'),
      `Host outer\n HostName ${host('bastion').address}\nHost inner\n HostName ${host('n2').address}\n` +
        `Host db\n HostName ${host('n1').address}\n ProxyJump outer,ops@inner:22\n`,
    );
    const { fleet } = ssh.connect({ user: undefined });
    const sessions = await run(fleet.shell('db'), sh`ss -Htn sport = :22`);
    expect(sessions).toContain(`${host('n2').address}:`);
  });

  test("a proxy command runs unasked from the operator's config, and only if approved from an inventory", async () => {
    const marker = local('ran');
    const command = `sh -c 'touch ${marker}; exec ssh -F none -i ${ssh.lab.privateKey} -o UserKnownHostsFile=${ssh.lab.knownHosts} ops@${host('bastion').address} socat - TCP:%h:%p'`;
    const target = { sshArguments: ['-o', `ProxyCommand=${command}`] };
    expect((await failureOf(ssh.connect({ target }).shell)).message).toContain('not approved');
    expect(existsSync(marker)).toBe(false);

    const approved = ssh.connect({ target, answers: ['yes'] });
    await expectBoth(approved.fleet);
    expect(approved.questions).toMatchObject([{ kind: 'confirm', code: command }]);
    expect(existsSync(marker)).toBe(true);

    writeFileSync(local('config'), `ProxyCommand ${command}`);
    expect(await whoAmI(ssh.connect().shell)).toBe('root@n1');
    writeFileSync(local('config'), 'ProxyCommand sh -c "echo token expired >&2"');
    expect(await failureOf(ssh.connect().shell)).toMatchObject({
      cause: 'bastion',
      message: expect.stringContaining('token expired'),
    });
  });

  test("a bastion's failure is told apart from the host's", async () => {
    const closed = { ...bastion(), port: await ssh.sshd([host('bastion')], 'AllowTcpForwarding no') };
    const through = (target: object) => failureOf(ssh.connect({ target: { bastion: bastion(), ...target } }).shell);
    expect((await through({ port: 2 })).cause).toBe('refused');
    expect((await through({ bastion: { ...bastion(), port: 2 } })).cause).toBe('bastion');
    expect((await through({ bastion: closed })).advice).toContain('AllowTcpForwarding');
  });

  test('silence at TCP level is given up early, but a slow login is waited for @long', async () => {
    const port = await ssh.sshd([host('n2')]);
    await host('n2').block({ ports: [port] });
    const slow = await ssh.sshd([host('n1')]);
    // Its kernel accepts connections while this sshd stands still.
    const signal = (name: string) => host('n1').run(sh`kill -s ${name} $(pgrep -f ${`^sshd: .*sshd-${slow}.conf`})`);
    await signal('STOP');
    const fleets = [null, bastion()].map(
      (via) => ssh.connect({ target: (name) => ({ bastion: via, port: name === 'n1' ? slow : port }) }).fleet,
    );
    const waiting = fleets.map((fleet) => whoAmI(fleet.shell('n1')));
    const silent = await Promise.all(fleets.flatMap((fleet) => [1, 2].map(() => failureOf(fleet.shell('n2')))));
    for (const { message } of silent) expect(message).toContain('did not answer within 3.0 s');
    await signal('CONT');
    expect(await Promise.all(waiting)).toEqual(['root@n1', 'root@n1']);
    await host('n2').unblock();
  });
});

test.describe("the system's ssh", () => {
  async function certificateOnly(...settings: string[]) {
    const ca = await makeKey(local('authority'));
    const privateKey = await makeKey(local('my key'), { passphrase: 'open sesame' });
    await run(machine, sh`ssh-keygen -q -s ${ca} -I operator -n ops,guarded ${privateKey}.pub`);
    for (const each of ssh.lab.hosts) await each.write('/etc/ssh/users.pub', text(`${ca}.pub`));
    const only = ['TrustedUserCAKeys /etc/ssh/users.pub', 'AuthorizedKeysFile none', 'PasswordAuthentication no'];
    return { ca, privateKey, port: await ssh.sshd(ssh.lab.hosts, ...settings, ...only) };
  }

  test('a certificate with a passphrase, through a bastion, to new hosts with requiretty', async () => {
    const user = await ssh.addUser(nodes(), 'guarded', { password: 'sudo word', sudoers: 'ALL' });
    for (const each of nodes()) await each.run(sh`echo 'Defaults:guarded requiretty' >>/etc/sudoers.d/guarded`);
    const { privateKey, port } = await certificateOnly('MaxSessions 3');
    const bastion = aTarget('bastion', host('bastion').address, { port });
    const { fleet, shell, questions } = ssh.connect({
      ...{ privateKey, knownHosts: undefined, target: { user, port, bastion } },
      answers: ['yes', 'open sesame', 'yes', 'sudo word'],
    });
    await expectBoth(fleet);
    expect(questions.map(({ kind }) => kind)).toEqual(['host-keys', 'secret', 'host-keys', 'secret']);
    const data = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
    const copies = await Promise.all([1, 2, 3, 4, 5].map(() => shell.exec('cat', { stdin: data })));
    expect(copies.every(({ stdout }) => stdout.equals(data))).toBe(true);

    const closed = ssh.connect({ privateKey, target: { port: 2, bastion }, answers: ['open sesame'] });
    expect((await failureOf(closed.shell)).cause).toBe('refused');
  });

  test('a certificate in an agent works, and an expired one or a changed host key is named @long', async () => {
    const { ca, port } = await certificateOnly();
    const key = await makeKey(local('short-lived'));
    await run(machine, sh`ssh-keygen -q -s ${ca} -I operator -n ops ${key}.pub`);
    await withAgent([key], async (socket) => {
      process.env.SSH_AUTH_SOCK = socket;
      await expectBoth(ssh.connect({ privateKey: undefined, target: { port } }).fleet);
    });
    writeFileSync(local('known_hosts'), `[${host('n1').address}]:${port} ${host('n2').hostKey}`);
    const changed = ssh.connect({ privateKey: key, knownHosts: undefined, acceptNewHostKeys: true, target: { port } });
    expect((await failureOf(changed.shell)).cause).toBe('host-key-changed');
    await run(machine, sh`ssh-keygen -q -s ${ca} -I operator -n ops -V -2d:-1d ${key}.pub`);
    expect((await failureOf(ssh.connect({ privateKey: key, target: { port } }).shell)).cause).toBe('login-denied');
  });

  test('a host that offers only algorithms that ssh2 lacks', async () => {
    const port = await ssh.sshd([host('n1')], 'KexAlgorithms sntrup761x25519-sha512@openssh.com');
    expect(await whoAmI(ssh.connect({ target: { port } }).shell)).toBe('root@n1');
  });

  test('a FIDO key', async () => {
    const provider = join(await loginTools(), 'software-token.so');
    const privateKey = await authorize(await makeKey(local('fido'), { type: 'ed25519-sk', flags: ['-w', provider] }));
    writeFileSync(local('config'), `SecurityKeyProvider ${provider}`);
    await expectBoth(ssh.connect({ privateKey }).fleet);
  });

  test('an authority in known_hosts vouches for the hosts that it signed, by name', async () => {
    const ca = await makeKey(local('authority'));
    for (const each of nodes()) {
      const key = join(each.root, 'etc/ssh/ssh_host_ed25519_key.pub');
      await run(machine, sh`ssh-keygen -q -s ${ca} -h -I host -n ${host('n1').address} ${key}`);
    }
    const port = await ssh.sshd(nodes(), 'HostCertificate /etc/ssh/ssh_host_ed25519_key-cert.pub');
    writeFileSync(local('known_hosts'), `@cert-authority ${ssh.lab.subnet}.* ${text(`${ca}.pub`)}`);
    const { fleet, questions } = ssh.connect({ knownHosts: undefined, target: { port } });
    expect(await whoAmI(fleet.shell('n1'))).toBe('root@n1');
    expect(questions).toEqual([]);
    expect((await failureOf(fleet.shell('n2'))).cause).toBe('host-key-unknown');
  });
});
