import { existsSync } from 'node:fs';
import type { LabHost } from '../electron/drill/host';
import { Lab } from '../electron/drill/lab';
import { machine } from '../electron/drill/machine';
import { run, sh, succeeds } from '../electron/host';
import { expect, test } from './support/fixtures';
import { reinstall } from './support/reinstall';

const ssh = (lab: Lab, host: LabHost, command: string) =>
  run(
    machine,
    sh`ssh -F none -i ${lab.privateKey} -o UserKnownHostsFile=${lab.knownHosts} -o BatchMode=yes ops@${host.address} ${command}`,
  );
const reaches = (from: LabHost, to: LabHost) =>
  succeeds(from, sh`socat -u /dev/null TCP:${to.address}:22,connect-timeout=1`);

test('lab hosts boot, part, lose power and are reinstalled @long', async ({ lab }) => {
  const [one, two] = await lab.boot(['node1', 'node10']);
  expect(await ssh(lab, two, 'sudo id -u; hostname; command -v etcd || echo blank')).toBe('0\nnode10\nblank\n');

  await lab.partition([one], [two]);
  expect(await reaches(one, two)).toBe(false);
  await lab.heal();
  expect(await reaches(one, two)).toBe(true);

  await two.run(sh`echo kept >/root/file`);
  await two.powerOff();
  expect(await reaches(one, two)).toBe(false);
  await two.powerOn();
  expect(await ssh(lab, two, 'sudo cat /root/file')).toBe('kept\n');

  await reinstall(two, { trustNewKey: false });
  await expect(ssh(lab, two, 'true')).rejects.toThrow('Host key verification failed');
  lab.trust(two);
  expect(await ssh(lab, two, 'sudo test -e /root/file || echo gone')).toBe('gone\n');
});

test('a lab on a routed subnet is refused, and a failed start leaves nothing @long', async ({ lab }) => {
  const name = `${lab.name}-second`;
  const start = Lab.start(name, {}, (second) => second.boot(['n1']).then(() => second.link()));
  await expect(start).rejects.toThrow('already routes 10.77.0.0/24');
  await expect(Lab.start(name, {}, (second) => second.boot(['n1'], { nspawnFlags: ['--bad'] }))).rejects.toThrow(
    '--bad',
  );
  expect(Lab.names()).not.toContain(name);
  expect(existsSync(`/run/netns/requorum-${name}.1`)).toBe(false);
  expect(await run(machine, sh`cat /proc/1/mounts; find /sys/fs/cgroup -name ${`${name}*`}`)).not.toContain(name);
});
