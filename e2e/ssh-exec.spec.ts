import { createHash, randomBytes } from 'node:crypto';
import { PassThrough, Readable } from 'node:stream';
import { until } from '../electron/drill/machine';
import { run, sh, succeeds } from '../electron/host';
import { request } from '../electron/ssh/protocol';
import type { Shell } from '../electron/ssh/types';
import { expect, test } from './support/fixtures';
import { failureOf, sharedLab, whoAmI } from './support/ssh';

const ssh = sharedLab(['n1']);
const host = () => ssh.lab.host('n1');
const appears = (file: string) => until(file, () => succeeds(host(), sh`test -e ${file}`));
const isRunning = (pattern: string) => succeeds(host(), sh`pgrep -f ${`^${pattern}$`}`);
const sha = (data: Uint8Array) => createHash('sha256').update(data).digest('hex');

test.beforeAll(async () => {
  await ssh.addUser([host()], 'strict', { password: 'pass word', shell: '/usr/bin/tcsh', sudoers: 'ALL' });
  await host().run(sh`
    echo 'Defaults:strict requiretty' >>/etc/sudoers.d/strict
    echo 'echo Willkommen; echo "Sie haben Post" >/dev/stderr; setenv LC_ALL de_DE.UTF-8' >/home/strict/.cshrc
    mount -t tmpfs -o noexec,ro tmpfs /tmp`);
});

const LOGINS = {
  'plain sudo': { user: 'ops', shell: 'dash', tag: '' },
  'requiretty, a sudo password, a noisy German tcsh and bash as sh': { user: 'strict', shell: 'bash', tag: '' },
  'requiretty with dash as sh': { user: 'strict', shell: 'dash', tag: ' @long' },
};

for (const [title, { user, shell: sh1, tag }] of Object.entries(LOGINS)) {
  test.describe(title + tag, () => {
    const connect = () => ssh.connect({ user, target: { sudoPassword: 'pass word' } });
    test.beforeAll(() => host().run(sh`ln -sf ${sh1} /bin/sh`));

    test('scripts run as root, apart from each other, with status, output and input intact', async () => {
      const { shell } = connect();
      expect(await whoAmI(shell)).toBe('root@n1');
      const result = await shell.exec('cd /etc; X=1; printf "out\\r\\n"; printf "err\\n\\n" >&2; exit 7');
      expect({ ...result, stdout: String(result.stdout) }).toEqual({ code: 7, stdout: 'out\r\n', stderr: 'err\n\n' });
      expect(await run(shell, sh`echo "$PWD $X $LC_ALL $(umask)"; cat; command -v useradd`)).toBe(
        '/  C 0022\n/usr/sbin/useradd\n',
      );
      expect((await shell.exec('if then')).stderr).toMatch(/syntax error/i);
      expect(await run(shell, sh`printf %s ${"é \\c \\0101 %s ' $(id) \n\t!"}`)).toBe("é \\c \\0101 %s ' $(id) \n\t!");

      const everyByte = Buffer.from(Array.from({ length: 512 }, (_, index) => index % 256));
      for (const data of [everyByte, Buffer.from('  a  b  '), randomBytes(30_000), randomBytes(3_000_000)]) {
        expect(sha((await shell.exec('cat', { stdin: data })).stdout)).toBe(sha(data));
      }
      // What a script leaves unread is never run.
      const unread = Buffer.from(request('x', 'touch /root/ran', '').repeat(200_000));
      expect((await shell.exec('exit 3', { stdin: unread })).code).toBe(3);
      expect((await shell.exec('test -e /root/ran')).code).toBe(1);

      const numbers = Array.from({ length: 40 }, (_, index) => String(index));
      expect(await Promise.all(numbers.map((number) => run(shell, sh`printf ${number}`)))).toEqual(numbers);
    });

    test('input and output flow while the script runs, and nothing shows on a command line', async () => {
      const stdin = new PassThrough();
      let heard = '';
      const echo = connect().shell.exec(': secret-script; cat', { stdin, onStdout: (chunk) => void (heard += chunk) });
      stdin.write('secret-input');
      await until('the echo', () => heard === 'secret-input');
      const visible = await host().run(sh`cat /proc/*/cmdline /proc/*/environ 2>/dev/null || true; journalctl -q`);
      expect(visible).not.toMatch(/secret-script|secret-input|pass word/);
      stdin.end();
      expect((await echo).code).toBe(0);
    });

    test('a deadline ends all that the script started, and only that', async () => {
      const { shell } = connect();
      await shell.exec('sleep 701 >/dev/null 2>&1 &');
      const late = shell.exec('sleep 702 & timeout 900 sleep 703; touch /root/late', { timeoutMs: 1000 });
      await expect(late).rejects.toThrow('did not finish within 1.0 s');
      await until('the script to end', async () => !(await isRunning('sleep 70[23]')));
      // This one expires before the host has even said that it started.
      await expect(shell.exec('sleep 702', { timeoutMs: 0 })).rejects.toThrow('did not finish');
      await until('the script to end', async () => !(await isRunning('sleep 702')));
      expect(await isRunning('sleep 701')).toBe(true);
      expect((await shell.exec('test -e /root/late')).code).toBe(1);
    });

    test('a script runs to its end when the connection is cut', async () => {
      const { shell, fleet } = connect();
      const folder = `/root/cut-${user}-${sh1}`;
      const script = sh`
        mkdir ${folder}; cd ${folder}; touch started
        until [ -e go ]; do sleep .05; done
        head -c 5000000 /dev/zero; echo noise >&2; cat >finished`;
      const cut = run(shell, script, { stdin: 'whole' }).catch((error) => error);
      await appears(`${folder}/started`);
      await fleet.close();
      expect((await cut).failure.cause).toBe('connection-lost');
      await until('sshd to notice', async () => !(await isRunning(`sshd-session: ${user}.*`)));
      await host().write(`${folder}/go`, '');
      await until('the script to finish', async () => (await host().read(`${folder}/finished`)) === 'whole');
    });

    test('input that is cut short never looks complete', async () => {
      for (const cut of ['connection', 'source']) {
        const { shell, fleet } = connect();
        const file = `/root/upload-${user}-${sh1}-${cut}`;
        const stdin = new PassThrough();
        stdin.write('half');
        const upload = shell.exec(`timeout 900 sh -c 'dd status=none bs=1 of=${file}; touch ${file}.done'`, { stdin });
        const failed = expect(upload).rejects.toThrow(cut === 'source' ? 'disk error' : 'was lost');
        await until('the first half', async () => (await host().read(file)) === 'half');
        if (cut === 'source') stdin.destroy(new Error('disk error'));
        else await fleet.close();
        await failed;
        await until('the script to end', async () => !(await isRunning('timeout 900 sh .*')));
        expect(await succeeds(host(), sh`test -e ${file}.done`)).toBe(false);
      }
    });

    test('500 MB pass each way, and a slow reader holds the sender back @long', async () => {
      await expectSteadyStream(connect().shell, 500);
    });
  });
}

async function expectSteadyStream(shell: Shell, megabytes: number) {
  const block = randomBytes(50_000);
  const [sentHash, receivedHash] = [createHash('sha1'), createHash('sha1')];
  let [sent, received, lead] = [0, 0, 0];
  function* blocks() {
    for (; sent < megabytes * 1e6; sent += block.length) {
      lead = Math.max(lead, sent - received);
      sentHash.update(block);
      yield block;
    }
  }
  const onStdout = async (chunk: Buffer) => {
    if (received === 0) await new Promise((resolve) => setTimeout(resolve, 3000));
    received += chunk.length;
    receivedHash.update(chunk);
  };
  expect((await shell.exec('cat', { stdin: Readable.from(blocks()), onStdout })).code).toBe(0);
  expect(receivedHash.digest('hex')).toBe(sentHash.digest('hex'));
  expect(lead).toBeLessThan(20e6);
}

test("of the environment of root or of the login user, only root's PATH reaches a script", async () => {
  const user = await ssh.addUser([host()], 'settled');
  await host().write('/opt/site/site-tool', '#!/bin/sh\necho found\n', { mode: 0o755 });
  await host().write(
    '/etc/environment',
    'TAR_OPTIONS=--bad\nhttps_proxy=http://127.0.0.1:9\nPATH=/opt/site:/usr/bin\n',
  );
  await host().run(sh`
    echo 'Defaults:settled !env_reset, !secure_path' >>/etc/sudoers.d/settled
    mkdir -p /root/.ssh; cat /home/ops/.ssh/authorized_keys >/root/.ssh/authorized_keys`);
  for (const login of [user, 'root']) {
    const names = sh`site-tool; echo "$HOME"; env | cut -d= -f1 | grep -vxE 'PWD|OLDPWD|SHLVL|_' | sort`;
    expect(await run(ssh.connect({ user: login }).shell, names), login).toBe('found\n/root\nHOME\nLC_ALL\nPATH\n');
  }
  await host().write('/etc/environment', '');
});

test('sudo runs once for a single script, and once for each shell after that', async () => {
  const user = await ssh.addUser([host()], 'counted');
  await host().run(sh`echo 'Defaults:counted logfile=/root/sudo.log' >>/etc/sudoers.d/counted`);
  const sudoRuns = async () => (await host().read('/root/sudo.log')).match(/COMMAND=/g)!.length;
  const { shell } = ssh.connect({ user });
  await shell.exec('sleep .3');
  expect(await sudoRuns()).toBe(1);
  // Each waits for the other seven, so they finish only if eight run at once.
  const meet = 'touch /root/meet.$$; until [ "$(ls /root/meet.* | wc -l)" -ge 8 ]; do sleep .05; done';
  await Promise.all(Array.from({ length: 50 }, () => shell.exec(meet)));
  expect(await sudoRuns()).toBe(8);
  for (let round = 0; round < 10; round++) await shell.exec('cat', { stdin: Readable.from(['a stream']) });
  expect(await sudoRuns()).toBe(8);
});

test('a host that allows one session, and no forwarding, still takes overlapping scripts and deadlines @long', async () => {
  const port = await ssh.sshd([host()], 'MaxSessions 1', 'DisableForwarding yes');
  const { shell } = ssh.connect({ target: { port } });
  const echoes = ['a', 'b', 'c', 'd'].map((word) => run(shell, sh`cat`, { stdin: Readable.from([word]) }));
  expect(await Promise.all(echoes)).toEqual(['a', 'b', 'c', 'd']);
  await expect(shell.exec('sleep 704', { timeoutMs: 1000 })).rejects.toThrow('did not finish');
  await until('the script to end', async () => !(await isRunning('sleep 704')));
  expect(await whoAmI(shell)).toBe('root@n1');
});

test('a silent connection is given up, and the next script reconnects with no new question @long', async () => {
  const { shell, questions } = ssh.connect({ user: 'strict', answers: ['pass word'] });
  const lost = failureOf(shell, 'touch /root/waiting; sleep 100');
  await appears('/root/waiting');
  await host().block();
  expect((await lost).cause).toBe('connection-lost');
  await host().unblock();
  expect(await whoAmI(shell)).toBe('root@n1');
  expect(questions.map(({ title }) => title)).toEqual(['sudo password for strict']);
});
