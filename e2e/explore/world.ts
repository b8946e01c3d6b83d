import { join } from 'node:path';
import type { DrillEtcd } from '../../electron/drill/etcd';
import type { LabHost } from '../../electron/drill/host';
import { etcdLayer } from '../../electron/drill/images';
import type { Lab } from '../../electron/drill/lab';
import { machine } from '../../electron/drill/machine';
import { connectFlags } from '../../electron/drill/scenario';
import type { Obstacle } from './faults/primitive';
import { hasKubernetes, type Incident } from './incident';
import { Inventory } from './inventory';
import { LAYOUTS, type Layout } from './layouts';
import { run } from './shell';

/** The value of a Secret in etcd. */
export const SECRET = 'canary-in-a-secret';

/** The hosts, and what is true of them that the product has to find out. */
export interface World {
  lab: Lab;
  layout: Layout;
  hasKubernetes: boolean;
  etcd: DrillEtcd;
  /** Before anything broke. */
  members: LabHost[];
  spares: LabHost[];
  /** In the inventory but in no group, with an etcd of its own. */
  bystander: LabHost;
  inventory: Inventory;
  connectFlags: string[];
  /** Off for good. Their disks have not survived. */
  gone: Set<LabHost>;
  /** Those that nobody has mended yet. */
  obstacles: Obstacle[];
  /** Two clusters may be taking writes. */
  maySplit: boolean;
}

/** The hosts that are members, or may become so. */
export const survivors = ({ members, spares, gone }: World) => [...members, ...spares].filter((one) => !gone.has(one));

/** etcd notices within 30 s that its files were deleted, and exits with nobody's help. */
export const doomed = ({ obstacles }: World) =>
  obstacles.filter(({ name }) => name === 'deleted-while-running').map(({ host }) => host);

const BYSTANDER_UNIT = `[Service]
Type=notify
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd
[Install]
WantedBy=multi-user.target
`;

async function bootBystander(lab: Lab) {
  const [host] = await lab.boot(['b1'], { layers: [await etcdLayer('3.5')] });
  await host.write('/etc/etcd.env', 'ETCD_NAME=other\nETCD_DATA_DIR=/var/lib/etcd\n');
  await host.write('/etc/systemd/system/etcd.service', BYSTANDER_UNIT);
  await run(host, 'systemctl enable -q --now etcd; etcdctl put /theirs untouched');
  return host;
}

/** Every member gets last night's backup, so that there is always something to recover from. */
async function leaveBackup(etcd: DrillEtcd) {
  const [first] = etcd.members;
  await etcd.gateway.put(first, [['/canary/secret', SECRET]]);
  await etcd.etcdctl(first, ['snapshot', 'save', '/root/snapshot.db']);
  for (const host of etcd.members) {
    const folder = join(host.root, '/var/backups/etcd-nightly');
    await run(machine, `mkdir -p ${folder}; cp ${first.root}/root/snapshot.db ${folder}/`);
  }
  await run(first, 'rm /root/snapshot.db');
}

export async function buildWorld(lab: Lab, cluster: Incident['cluster']): Promise<World> {
  const layout = LAYOUTS[cluster.layout];
  const { etcd, connect } = await layout.build(lab, cluster);
  const spares = lab.hosts.filter((host) => host.name.startsWith('n') && !etcd.members.includes(host));
  const [bystander] = await Promise.all([bootBystander(lab), leaveBackup(etcd)]);
  const names = etcd.members.map(({ name }) => name);
  const inventory = new Inventory(connect.inventory, lab.hosts, names, hasKubernetes(cluster.layout) ? ['w1'] : []);
  inventory.save();
  // Each command would otherwise wait 3 s to learn that a host is off.
  const link = `$(ip -o address show to ${lab.subnet}.2 | cut -d' ' -f2)`;
  const hasten = 'ntable change name arp_cache retrans 200 dev';
  const onHosts = lab.hosts.map(({ namespace }) => `ip -n ${namespace} ${hasten} eth0`);
  await run(machine, [`ip ${hasten} ${link}`, ...onHosts].join('\n'));
  return {
    ...{ lab, layout, etcd, members: etcd.members, spares, bystander, inventory },
    hasKubernetes: hasKubernetes(cluster.layout),
    connectFlags: connectFlags(connect),
    gone: new Set(),
    obstacles: [],
    maySplit: false,
  };
}
