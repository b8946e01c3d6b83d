// Processes, links, SSH and power.
import type { LabHost } from '../../../electron/drill/host';
import { machine } from '../../../electron/drill/machine';
import { reinstall } from '../../support/reinstall';
import { run } from '../shell';
import type { World } from '../world';
import type { Primitive } from './primitive';

const UNREACHABLE = { findings: ['host-unreachable'], words: /reach|SSH|no answer|not answer|connection/i };
const BLOCKED = { findings: ['peer-blocked'], words: /2380|firewall|blocked/i };

/** Each fault has a table of its own, so that mending one leaves the others. */
function firewall(table: string, rules: (world: World) => string[], sign: typeof BLOCKED) {
  const nft = (host: LabHost, commands: string[]) =>
    run(machine, `ip netns exec ${host.namespace} nft '${commands.join('; ')}'`);
  return {
    inject: (world: World, host: LabHost) =>
      nft(host, [
        `add table inet ${table}`,
        ...['input', 'output'].map(
          (hook) => `add chain inet ${table} ${hook} { type filter hook ${hook} priority 0; }`,
        ),
        ...rules(world).map((rule) => `add rule inet ${table} ${rule}`),
      ]),
    obstacle: { ...sign, mend: (_: World, host: LabHost) => nft(host, [`delete table inet ${table}`]) },
  };
}

/** The others forget its link address, as they would within a minute, so that no command waits long for it. */
async function powerOff({ lab }: World, host: LabHost) {
  await host.powerOff();
  const forget = (ip: string) => `${ip} neighbour flush to ${host.address}`;
  await run(machine, ['ip', ...lab.hosts.map(({ namespace }) => `ip -n ${namespace}`)].map(forget).join('\n'));
}

export async function powerOn(host: LabHost) {
  await host.powerOn();
  await run(machine, `ip neighbour flush to ${host.address}`);
}

export const HOST_FAULTS: Record<string, Primitive> = {
  stopped: { parts: ['process'], strikes: 'some', weight: 2, inject: ({ layout }, host) => run(host, layout.crash) },
  killed: {
    parts: ['process'],
    strikes: 'some',
    midRun: true,
    inject: (_, host) => run(host, 'pkill -KILL -x etcd || true'),
  },
  frozen: { parts: ['process'], strikes: 'some', inject: (_, host) => run(host, 'pkill -STOP -x etcd || true') },

  'peer-port-blocked': {
    parts: ['link'],
    leastMembers: 2,
    ...firewall('peerport', () => ['input iifname eth0 tcp dport 2380 drop'], BLOCKED),
  },
  'cut-off': {
    parts: ['link'],
    leastMembers: 2,
    midRun: true,
    ...firewall(
      'cutoff',
      ({ lab }) => [
        `input iifname eth0 ip saddr != ${lab.subnet}.2 drop`,
        `output oifname eth0 ip daddr != ${lab.subnet}.2 drop`,
      ],
      BLOCKED,
    ),
  },

  'ssh-refused': {
    parts: ['ssh'],
    strikes: 'some',
    midRun: true,
    ...firewall('sshrefused', () => ['input tcp dport 22 reject with tcp reset'], UNREACHABLE),
  },
  'sudo-denied': {
    parts: ['ssh'],
    inject: (_, host) => run(host, 'mv /etc/sudoers.d/operator /root/sudoers'),
    obstacle: {
      findings: ['host-unreachable'],
      words: /sudo/,
      mend: (_, host) => run(host, 'mv /root/sudoers /etc/sudoers.d/operator'),
    },
  },

  rebooted: {
    parts: ['power', 'process'],
    strikes: 'some',
    midRun: true,
    inject: (world, host) => powerOff(world, host).then(() => powerOn(host)),
  },
  'power-cut': {
    parts: ['power', 'process', 'ssh'],
    strikes: 'some',
    midRun: true,
    inject: powerOff,
    obstacle: { ...UNREACHABLE, mend: (_, host) => powerOn(host) },
  },
  reinstalled: {
    parts: ['power', 'process', 'ssh', 'link', 'data', 'disk', 'config'],
    only: ['systemd', 'plain'],
    losesHost: true,
    inject: (_, host) => reinstall(host),
  },
  gone: {
    parts: ['power', 'process', 'ssh', 'link', 'inventory'],
    strikes: 'some',
    weight: 9,
    midRun: true,
    losesHost: true,
    inject(world, host) {
      world.gone.add(host);
      world.obstacles = world.obstacles.filter((obstacle) => obstacle.host !== host);
      return powerOff(world, host);
    },
  },
};
