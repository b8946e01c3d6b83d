import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { chmod, chown, mkdir, open, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { RequorumError } from '../../shared/errors';
import { lines, run, sh, type Script } from '../host';
import type { ExecOptions, ExecResult, Shell } from '../ssh/types';
import { cgroupsOf, emptyCgroups } from './cgroups';
import { baseImage, OPERATOR } from './images';
import { execute, machine, PATH, until } from './machine';

export interface HostOptions {
  /** Folders laid over the base image, topmost first. */
  layers?: string[];
  nspawnFlags?: string[];
}

/** Which traffic a firewall rule drops. What is left out matches everything. */
interface Traffic {
  from?: LabHost[];
  /** TCP ports on the host that blocks. */
  ports?: number[];
}

const LISTENS_ON_22 = /:0016 \S+ 0A /;

/** What a host needs of its lab. */
interface Network extends Readonly<Record<'name' | 'subnet' | 'folder' | 'namespace' | 'privateKey', string>> {
  readonly skipSync: boolean;
  readonly isLinked: boolean;
  trust(host: LabHost): void;
}

/** A host with its own disk, init, cgroup and network. As a `Shell`, it is root there, without SSH. */
export class LabHost implements Shell {
  address: string;
  /** Its state on this machine. The disk's changes are in `upper`. */
  readonly folder: string;
  /** Its disk as seen from this machine, on or off. An absolute symlink in there points out of the host. */
  readonly root: string;
  /** The name of its network namespace, which outlasts a power cut. */
  readonly namespace: string;
  /** Its public SSH host key. */
  hostKey = '';
  private init: number | null = null;
  private readonly port: string;

  constructor(
    readonly lab: Network,
    readonly name: string,
    private readonly number: number,
    private readonly options: HostOptions,
  ) {
    this.address = `${lab.subnet}.${10 + number}`;
    this.folder = join(lab.folder, 'hosts', name);
    this.root = join(this.folder, 'root');
    this.namespace = `${lab.namespace}.${number}`;
    this.port = `v${number}`;
  }

  get isOn(): boolean {
    return this.init !== null;
  }

  /** Gives the host its network and disk, and leaves it off. */
  async create(): Promise<void> {
    const { lab, namespace, port } = this;
    await run(
      machine,
      sh`
        ip netns add ${namespace}
        ip -n ${lab.namespace} link add ${port} master br0 type veth peer name eth0 netns ${namespace}
        ip -n ${namespace} -batch - <<END
        address add ${this.address}/24 dev eth0
        link set eth0 up
        link set lo up
        route add default via ${lab.subnet}.1
        END`,
    );
    await this.mountDisk(this.options.layers ?? []);
  }

  /** Makes a new disk of these layers, with the host's name, address and keys. */
  async mountDisk(layers: string[]): Promise<void> {
    const lower = [...layers, await baseImage()].join(':');
    const overlay = [`lowerdir=${lower}`, `upperdir=${this.folder}/upper`, `workdir=${this.folder}/work`];
    if (this.lab.skipSync) overlay.push('volatile');
    const keys = `home/${OPERATOR.name}/.ssh`;
    const hostKey = 'etc/ssh/ssh_host_ed25519_key';
    this.hostKey = await run(
      machine,
      sh`
        umask 022
        mkdir -p ${this.folder}
        cd ${this.folder}
        mkdir -p upper work root
        mount -t overlay overlay -o ${overlay.join(',')} root
        cd root
        [ -f ${hostKey} ] || ssh-keygen -q -t ed25519 -N '' -C '' -f ${hostKey}
        [ -s etc/machine-id ] || echo ${randomBytes(16).toString('hex')} >etc/machine-id
        echo ${this.name} >etc/hostname
        printf '%s\\n' '127.0.0.1 localhost' ${`${this.address} ${this.name}`} >etc/hosts
        install -d -o ${OPERATOR.id} -m 700 ${keys}
        install -o ${OPERATOR.id} -m 600 ${this.lab.privateKey}.pub ${keys}/authorized_keys
        cat ${hostKey}.pub`,
    );
  }

  /** Resolves when sshd accepts logins. Other services may still be starting. */
  async powerOn(): Promise<void> {
    if (this.isOn) return;
    const start = sh`
      ip -n ${this.lab.namespace} link set ${this.port} up
      for cgroup in ${this.cgroups}; do mkdir -p "$cgroup"; echo $$ >"$cgroup/cgroup.procs"; done
      exec systemd-nspawn --quiet --boot --directory ${this.root} --machine ${this.name} --hostname ${this.name} \\
        --register=no --keep-unit --console=passive --resolv-conf=off --timezone=off --link-journal=no \\
        --network-namespace-path=/run/netns/${this.namespace} ${this.options.nspawnFlags ?? []}`;
    const logFile = join(this.folder, 'boot.log');
    const log = await open(logFile, 'w');
    const nspawn = spawn('sh', ['-ec', start.text], {
      detached: true,
      stdio: ['ignore', log.fd, log.fd],
      // The host sees only its own cgroup2 subtree, and its name need not be unique on the machine.
      env: { PATH, SYSTEMD_NSPAWN_UNIFIED_HIERARCHY: '1', SYSTEMD_NSPAWN_LOCK: '0' },
    });
    nspawn.unref();
    await log.close();
    await until(
      `${this.name} to boot`,
      () => {
        const init = Number.parseInt(readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, 'utf8'));
        const listens = LISTENS_ON_22.test(readFileSync(`/proc/${init}/net/tcp`, 'utf8'));
        const booted = listens && readFileSync(`/proc/${init}/comm`, 'utf8') === 'systemd\n';
        if (booted && !existsSync(`/proc/${init}/root/run/nologin`)) this.init = init;
        return this.isOn;
      },
      { hopeless: () => nspawn.exitCode !== null },
    ).catch(async (error: Error) => {
      throw new RequorumError('failed', `${error.message} ${await readFile(logFile, 'utf8')}`.trim());
    });
  }

  /** Cuts the power: no shutdown, and no word to its peers. The disk stays. */
  async powerOff(): Promise<void> {
    this.init = null;
    await run(machine, sh`ip -n ${this.lab.namespace} link set ${this.port} down`);
    await emptyCgroups(this.cgroups);
  }

  /** Gives the running host another address in the lab's network. */
  async readdress(address: string): Promise<void> {
    const ip = sh`ip -n ${this.namespace}`;
    await run(
      machine,
      sh`
        ${ip} address del ${this.address}/24 dev eth0
        ${ip} address add ${address}/24 dev eth0
        ${ip} route replace default via ${this.lab.subnet}.1`,
    );
    await this.write('/etc/hosts', (await this.read('/etc/hosts')).replace(`${this.address} `, `${address} `));
    this.address = address;
    this.lab.trust(this);
  }

  exec(script: string, options?: ExecOptions): Promise<ExecResult> {
    if (this.init === null) return Promise.reject(new RequorumError('failed', `${this.name} is powered off.`));
    const enter = ['nsenter', `--target=${this.init}`, '--mount', '--uts', '--ipc', '--net', '--pid', '--root', '--wd'];
    return execute([...enter, 'env', '-i', `PATH=${PATH}`, 'HOME=/root', 'LC_ALL=C'], script, options);
  }

  /** Runs a script that stops at its first failing command, and returns what it printed. */
  run(script: Script, options?: ExecOptions): Promise<string> {
    return run(this, script, options);
  }

  read(path: string): Promise<string> {
    return readFile(join(this.root, path), 'utf8');
  }

  async write(path: string, content: string | Uint8Array, { mode = 0o644 } = {}): Promise<void> {
    const file = join(this.root, path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
    await chown(file, 0, 0);
    await chmod(file, mode);
  }

  /** Drops incoming packets in the host's firewall, until `unblock`. Its own loopback traffic passes. */
  async block({ from, ports }: Traffic = {}): Promise<void> {
    const source = from ? `ip saddr { ${from.map((host) => host.address).join(', ')} }` : '';
    const target = ports ? `tcp dport { ${ports.join(', ')} }` : '';
    await this.firewall([
      'add table inet drill',
      'add chain inet drill input { type filter hook input priority 0; }',
      `add rule inet drill input iifname eth0 ${source} ${target} drop`,
    ]);
  }

  async unblock(): Promise<void> {
    await this.firewall(['flush ruleset']);
  }

  private get cgroups(): string[] {
    return cgroupsOf(this.lab.name, this.name);
  }

  private async firewall(commands: string[]): Promise<void> {
    await run(machine, lines(commands.map((command) => sh`ip netns exec ${this.namespace} nft ${command}`)));
  }
}
