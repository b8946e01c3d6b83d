// What is so, learnt from etcd and the disks, and never from the product.
import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import type { LabHost } from '../../electron/drill/host';
import { WITNESS } from '../../electron/drill/kubeadm/install';
import { run, succeeds } from './shell';
import { survivors, type World } from './world';

const PATIENCE_MS = 3000;

const encode = (text: string) => Buffer.from(text).toString('base64');
const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();

type Member = { ID: string; name?: string; peerURLs: string[]; isLearner?: boolean };

export async function membersSeenBy({ etcd, lab }: World, host: LabHost) {
  const { members } = await etcd.gateway.call<{ members: Member[] }>(host, 'cluster/member/list', {}, PATIENCE_MS);
  return members.map((member) => ({
    ...member,
    host: lab.hosts.find(({ address }) => address === new URL(member.peerURLs[0]).hostname),
  }));
}

/** A linearizable read, which needs a quorum. */
export async function keysOn({ etcd }: World, host: LabHost, prefix: string) {
  const range = { key: encode(prefix), range_end: encode(`${prefix}~`) };
  type Reply = { kvs?: { key: string; value?: string }[] };
  const { kvs = [] } = await etcd.gateway.call<Reply>(host, 'kv/range', range, PATIENCE_MS);
  return new Map(kvs.map(({ key, value }) => [decode(key), decode(value)]));
}

/** A host that has a quorum and the cluster's data. An empty cluster in its place does not count. */
export function servingHost(world: World) {
  const serves = async (host: LabHost) => ((await keysOn(world, host, '/canary/')).size > 0 ? host : Promise.reject());
  return Promise.any(survivors(world).map(serves)).catch(() => undefined);
}

/** The kernel answers for a process that is slow, so this does not depend on the machine's load. */
export function isListening(host: LabHost) {
  if (!host.isOn) return Promise.resolve(false);
  const socket = connect({ host: host.address, port: 2379, timeout: PATIENCE_MS });
  return new Promise<boolean>((resolve) => {
    socket.on('connect', () => resolve(true));
    for (const event of ['error', 'timeout']) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}

export async function votersOf(world: World, host: LabHost) {
  return (await membersSeenBy(world, host)).filter(({ isLearner }) => !isLearner).map((member) => member.host);
}

export async function isMajorityRunning(voters: (LabHost | undefined)[]) {
  const running = await Promise.all(voters.map((host) => host && isListening(host)));
  return running.filter(Boolean).length > voters.length / 2;
}

async function checkFiles({ layout: { dataDir, config, service } }: World, host: LabHost) {
  const complaint = await run(
    host,
    `for file in ${dataDir}/member/snap/db ${dataDir}/member/wal/*.wal ${config} ${service}; do
      [ -e "$file" ] || echo "lacks $file"
    done
    ! grep -qsiE '^[^#]*force.new.cluster($|.*true)' ${config} || echo would force a new cluster
    ! grep -q ' ${dataDir} ' /etc/fstab || mountpoint -q ${dataDir} || echo runs beneath a disk that is not mounted`,
  );
  if (complaint) throw new Error(`${host.name} ${complaint.trim()}`);
}

async function checkKubernetes(world: World, members: LabHost[]) {
  // Under Kubespray a spare may join etcd alone, if it takes no control plane's place.
  const isPlane = await Promise.all(
    members.map((host) => world.members.includes(host) || succeeds(run(host, '[ -e /etc/kubernetes/kubelet.conf ]'))),
  );
  const hosts = members.filter((_, at) => isPlane[at]);
  if (hosts.length < Math.min(members.length, world.members.length)) throw new Error('a control plane is missing');
  const kubectl = 'kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s';
  for (const host of hosts) {
    const read = `get secret ${WITNESS.name} -o 'go-template={{.data.value | base64decode}}'`;
    const value = await run(host, `${kubectl} -s https://${host.address}:6443 ${read}`);
    if (value !== WITNESS.value) throw new Error(`the API server on ${host.name} has lost a Secret`);
  }
  // These two go to the endpoint that each host was given.
  await run(hosts[0], `${kubectl} get --raw /readyz`);
  await run(
    world.lab.host('w1'),
    'kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s get node w1',
  );
}

/** The members' hosts, if the cluster is healthy. Otherwise it throws the reason. */
export async function healthyMembers(world: World) {
  const { gateway } = world.etcd;
  const first = await servingHost(world);
  if (!first) throw new Error("no host serves, or only with none of the cluster's data");
  const hosts = (await membersSeenBy(world, first)).map(({ name, host, isLearner, peerURLs }) => {
    if (!host) throw new Error(`a member has the peer URL ${peerURLs}`);
    if (isLearner || !name || !host.isOn) throw new Error(`${host.name} is listed, but does not vote`);
    return host;
  });
  const proof = randomUUID();
  await gateway.put(first, [['/proof', proof]], PATIENCE_MS);
  for (const host of survivors(world).filter(({ isOn }) => isOn)) {
    const isMember = hosts.includes(host);
    const held = await keysOn(world, host, '/proof').catch(() => undefined);
    if (isMember && held?.get('/proof') !== proof) throw new Error(`${host.name} does not see a new write`);
    if (!isMember && held) throw new Error(`${host.name} serves a second cluster`);
  }
  const { alarms } = await gateway.call<{ alarms?: object[] }>(first, 'maintenance/alarm', {}, PATIENCE_MS);
  if (alarms?.length) throw new Error(`an alarm is raised: ${JSON.stringify(alarms)}`);
  await Promise.all(hosts.map((host) => checkFiles(world, host)));
  if (world.hasKubernetes) await checkKubernetes(world, hosts);
  return hosts;
}

export const isFenced = ({ layout }: World, host: LabHost) =>
  succeeds(run(host, `! pgrep -x etcd && ${layout.isFenced} || exit 1`));
