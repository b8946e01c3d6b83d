import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { LabHost } from '../../electron/drill/host';
import { Lab } from '../../electron/drill/lab';
import { machine } from '../../electron/drill/machine';
import { run, sh } from '../../electron/host';
import { createFleet } from '../../electron/ssh/fleet';
import { UnreachableError, type Fleet, type Shell, type SshTarget } from '../../electron/ssh/types';
import type { ConnectOptions, Question } from '../../shared/model';
import { test } from './fixtures';
import { loginTools } from './login-tools';

interface Setup extends ConnectOptions {
  /** Applied to every host, or made for each name. */
  target?: Partial<SshTarget> | ((name: string) => Partial<SshTarget>);
  /** Given in turn. After the last, nobody is there. */
  answers?: string[];
}

export function aTarget(name: string, address: string, more: Partial<SshTarget> = {}): SshTarget {
  const unset = { port: null, user: null, privateKey: null, password: null, sudoPassword: null, bastion: null };
  return { name, address, sshArguments: [], ...unset, ...more };
}

/** One lab for all the tests of a file. */
export function sharedLab(names: string[]) {
  const fleets: Fleet[] = [];
  let port = 2200;
  const shared = {
    lab: undefined as unknown as Lab,
    home: '',

    connect({ target = {}, answers = [], ...options }: Setup = {}) {
      const questions: Question[] = [];
      const resolve = async (name: string) => {
        const address = shared.lab.hosts.find((host) => host.name === name)?.address ?? name;
        return aTarget(name, address, typeof target === 'function' ? target(name) : target);
      };
      const ask = async (question: Question) => answers[questions.push(question) - 1] ?? null;
      const fleet = createFleet(resolve, { ...shared.lab.login, ...options }, ask);
      fleets.push(fleet);
      return { fleet, questions, shell: fleet.shell(names[0]) };
    },

    /** A further sshd on the hosts, with these settings. Returns its port. */
    async sshd(hosts: LabHost[], ...settings: string[]) {
      const file = `/etc/ssh/sshd-${++port}.conf`;
      const usual = ['UsePAM yes', 'PerSourcePenalties no', 'PidFile none', 'KbdInteractiveAuthentication no'];
      for (const host of hosts) {
        await host.write(file, [`Port ${port}`, ...settings, ...usual, ''].join('\n'));
        await host.run(sh`
          systemd-run -q -p Type=notify /usr/sbin/sshd -D -f ${file}`);
        const { hostKey, address } = host;
        await run(machine, sh`echo ${`[${address}]:${port} ${hostKey.trim()}`} >>${shared.lab.knownHosts}`);
      }
      return port;
    },

    /** A user who takes the lab's key. */
    async addUser(
      hosts: LabHost[],
      name: string,
      { password = '', shell = '/bin/bash', sudoers = 'NOPASSWD:ALL' } = {},
    ) {
      for (const host of hosts) {
        await host.run(sh`
          useradd -m -s ${shell} -p "$(openssl passwd -6 ${password || 'unused'})" ${name}
          cp -r /home/ops/.ssh /home/${name}/; chown -R ${name} /home/${name}
          [ -z ${sudoers} ] || echo ${`${name} ALL=(ALL) ${sudoers}`} >/etc/sudoers.d/${name}`);
      }
      return name;
    },
  };

  test.beforeAll(async () => {
    shared.lab = await Lab.start(`${process.env.DRILL_PREFIX}-${process.pid}-ssh`, {}, async (lab) => {
      await lab.link();
      // Wrong passwords cost two seconds each otherwise.
      for (const host of await lab.boot(names, { layers: [await loginTools()] }))
        await host.run(sh`sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth`);
      return lab;
    });
  });
  test.beforeEach(({ account }) => {
    shared.home = account;
    mkdirSync(join(account, '.ssh'));
  });
  test.afterEach(() => Promise.all(fleets.splice(0).map((fleet) => fleet.close())));
  test.afterAll(() => shared.lab.down());
  return shared;
}

export async function makeKey(file: string, { type = 'ed25519', passphrase = '', flags = [] as string[] } = {}) {
  await run(machine, sh`ssh-keygen -q -a 1 -t ${type} -N ${passphrase} ${flags} -f ${file}`);
  return file;
}

export const whoAmI = async (shell: Shell) => (await run(shell, sh`echo "$(id -un)@$(hostname)"`)).trim();

export async function failureOf(shell: Shell, script = 'true') {
  const error = await shell.exec(script).catch((error) => error);
  if (error instanceof UnreachableError) return error.failure;
  throw new Error(`Expected the host to be unreachable, but got ${error.stack ?? JSON.stringify(error)}`);
}
