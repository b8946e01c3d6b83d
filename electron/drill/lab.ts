import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { RequorumError } from '../../shared/errors';
import type { ConnectOptions } from '../../shared/model';
import { run, sh } from '../host';
import { digest, DRILL_HOME } from './cache';
import { cgroupsOf, emptyCgroups } from './cgroups';
import { LabHost, type HostOptions } from './host';
import { OPERATOR } from './images';
import { machine, requireLinuxRoot, together } from './machine';

const LABS = join(DRILL_HOME, 'labs');
const LAB_NAME = /^[a-z0-9][a-z0-9-]{0,62}$/;
const HOST_NAME = /^(?=.{1,63}$)[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)*$/i;
const SUBNET =
  /^(10\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)|172\.(1[6-9]|2\d|3[01])|192\.168)\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;
const MAX_HOSTS = 240;
const DEFAULT_SUBNET = '10.77.0';

export interface LabOptions {
  /** The first three numbers of a private /24. Hosts are .11, .12 and so on, in the order they are added. */
  subnet?: string;
  /** Makes the hosts' fsync return at once. A drill's power cut loses nothing either way, but timings are false. */
  skipSync?: boolean;
}

function folderOf(name: string): string {
  if (LAB_NAME.test(name)) return join(LABS, name);
  throw new RequorumError('input', `"${name}" cannot name a drill.`, 'Use lower-case letters, digits and dashes.');
}

/** The lab in which the saved disks that another lab lacks are made. */
export const buildLabOf = (name: string): string => `${name}-build`;

/** Real hosts on a bridge, in a network namespace that has no route out. They outlive this process until `down`. */
export class Lab {
  readonly folder: string;
  readonly namespace: string;
  readonly privateKey: string;
  readonly knownHosts: string;
  readonly hosts: LabHost[] = [];
  /** Until then, its hosts' addresses may be someone else's on this machine's network. */
  isLinked = false;
  private readonly trusted = new Map<LabHost, string>();

  private constructor(
    readonly name: string,
    readonly subnet: string,
    readonly skipSync = false,
  ) {
    this.folder = folderOf(name);
    this.namespace = `requorum-${name}`;
    this.privateKey = join(this.folder, 'id_ed25519');
    this.knownHosts = join(this.folder, 'known_hosts');
  }

  /** Makes a lab and fills it. If that fails, nothing is left behind. */
  static async start<Result>(
    name: string,
    { subnet = DEFAULT_SUBNET, skipSync }: LabOptions,
    fill: (lab: Lab) => Promise<Result> | Result,
  ): Promise<Result> {
    if (!SUBNET.test(subnet)) {
      const advice = `Give the first three numbers of a private network, such as ${DEFAULT_SUBNET}.`;
      throw new RequorumError('input', `"${subnet}" cannot be a drill's subnet.`, advice);
    }
    const lab = new Lab(name, subnet, skipSync);
    requireLinuxRoot();
    await mkdir(LABS, { recursive: true, mode: 0o700 });
    if ((await mkdir(lab.folder, { recursive: true })) === undefined) {
      throw new RequorumError('refused', 'A drill is already up.', 'Run "requorum drill down" first.');
    }
    try {
      await run(
        machine,
        sh`
          ssh-keygen -q -t ed25519 -N '' -C drill -f ${lab.privateKey}
          ip netns add ${lab.namespace}
          ip -n ${lab.namespace} -batch - <<END
          link set lo up
          link add br0 address 02:00:00:00:00:01 up type bridge
          address add ${subnet}.1/24 dev br0
          END`,
      );
      return await fill(lab);
    } catch (error) {
      await lab.down();
      throw error;
    }
  }

  /** The labs that are up on this machine. */
  static names(): string[] {
    return existsSync(LABS) ? readdirSync(LABS) : [];
  }

  /** Takes a lab away, whichever process made it and however far that got. */
  static async remove(name: string): Promise<void> {
    const { folder, namespace, uplink } = new Lab(name, DEFAULT_SUBNET);
    requireLinuxRoot();
    if (Lab.names().includes(buildLabOf(name))) await Lab.remove(buildLabOf(name));
    await emptyCgroups(cgroupsOf(name));
    await run(
      machine,
      sh`
        if ip -n ${namespace} link show ${uplink} >/dev/null 2>&1; then ip -n ${namespace} link del ${uplink}; fi
        for file in /run/netns/${namespace} /run/netns/${namespace}.*; do
          [ ! -e "$file" ] || ip netns del "$(basename "$file")"
        done
        for root in ${folder}/hosts/*/root; do
          ! mountpoint -q "$root" || umount --lazy "$root"
        done
        rm -rf --one-file-system ${folder}`,
    );
  }

  /** How to log in to the hosts. */
  get login(): Required<Pick<ConnectOptions, 'user' | 'privateKey' | 'knownHosts'>> {
    return { user: OPERATOR.name, privateKey: this.privateKey, knownHosts: this.knownHosts };
  }

  host(name: string): LabHost {
    const host = this.hosts.find((candidate) => candidate.name === name);
    if (!host) throw new RequorumError('input', `The drill has no host "${name}".`);
    return host;
  }

  /** Adds a host that is still off, so that its disk can be prepared. */
  async add(name: string, options: HostOptions = {}): Promise<LabHost> {
    if (!HOST_NAME.test(name) || this.hosts.some((host) => host.name === name)) {
      const advice = 'Use a name of letters, digits, dots and dashes that no other host has.';
      throw new RequorumError('input', `"${name}" cannot name a host.`, advice);
    }
    if (this.hosts.length === MAX_HOSTS) throw new RequorumError('input', `A drill has at most ${MAX_HOSTS} hosts.`);
    const host = new LabHost(this, name, this.hosts.length + 1, options);
    this.hosts.push(host);
    await host.create();
    this.trust(host);
    return host;
  }

  /** Adds hosts in this order, and powers them on. */
  async boot(names: string[], options: HostOptions = {}): Promise<LabHost[]> {
    const hosts = await together(names.map((name) => this.add(name, options)));
    await together(hosts.map((host) => host.powerOn()));
    return hosts;
  }

  /** Records the host's present key in `known_hosts`. */
  trust(host: LabHost): void {
    this.trusted.set(host, `${host.name},${host.address} ${host.hostKey.trim()}\n`);
    writeFileSync(this.knownHosts, [...this.trusted.values()].join(''));
  }

  /** Lets this process's network reach the hosts, from .2, by one veth pair that goes with the lab. */
  async link(): Promise<void> {
    const network = `${this.subnet}.0/24`;
    const routes = await run(
      machine,
      sh`ip -4 route show table all root ${network}; ip -4 route show table all match ${network}`,
    );
    const clash = routes.split('\n').find((route) => route !== '' && !/^(\w+ )?default /.test(route));
    if (clash) {
      const message = `This machine already routes ${network} (${clash.trim()}).`;
      throw new RequorumError('refused', message, 'Choose another network with --subnet.');
    }
    await run(
      machine,
      sh`
        ip link add ${this.uplink} type veth peer name ${this.uplink} netns ${this.namespace}
        ip -n ${this.namespace} link set ${this.uplink} master br0 up
        ip address add ${this.subnet}.2/24 dev ${this.uplink}
        ip link set ${this.uplink} up`,
    );
    this.isLinked = true;
  }

  /** Drops all packets between the two sides. The operator still reaches both. */
  async partition(one: LabHost[], other: LabHost[]): Promise<void> {
    await together([
      ...one.map((host) => host.block({ from: other })),
      ...other.map((host) => host.block({ from: one })),
    ]);
  }

  /** Ends every partition and block. */
  async heal(): Promise<void> {
    await together(this.hosts.map((host) => host.unblock()));
  }

  down(): Promise<void> {
    return Lab.remove(this.name);
  }

  private get uplink(): string {
    return `drill${digest(this.name)}`;
  }
}
