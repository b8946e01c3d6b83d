import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import type { DrillEtcd } from '../../electron/drill/etcd';
import type { LabHost } from '../../electron/drill/host';

const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();

/** The member list as this host's etcdctl prints it. IDs are in hex. */
export async function membersOf(etcd: DrillEtcd, host: LabHost) {
  const rows = (await etcd.etcdctl(host, ['member', 'list'])).trim().split('\n');
  return rows.map((row) => {
    const [id, status, name, peerUrl, clientUrl, learner] = row.split(', ');
    const address = new URL(peerUrl).hostname;
    return { id, name, peerUrl, clientUrl, address, voting: status === 'started' && learner === 'false' };
  });
}

/** What this host's own copy holds under a prefix. It needs no quorum. */
export async function keysOn(etcd: DrillEtcd, host: LabHost, prefix = '/drill/') {
  const reply = await etcd.etcdctl(host, ['get', '--prefix', prefix, '--consistency=s', '-w', 'json']);
  const pairs: { key: string; value?: string }[] = JSON.parse(reply).kvs ?? [];
  return new Map(pairs.map(({ key, value }) => [decode(key), decode(value)]));
}

/** Exactly these hosts vote, and each holds every acknowledged key and sees a new write. */
export async function expectHealthy(etcd: DrillEtcd, hosts: LabHost[], keys = etcd.keys) {
  const members = await membersOf(etcd, hosts[0]);
  expect(members.map(({ address, voting }) => `${address} ${voting ? 'votes' : 'does not vote'}`).sort()).toEqual(
    hosts.map(({ address }) => `${address} votes`).sort(),
  );
  // A writer may still be adding to them.
  const acknowledged = [...keys];
  const proof = randomUUID();
  await etcd.etcdctl(hosts[hosts.length - 1], ['put', '/proof', proof]);
  for (const host of hosts) {
    expect(await etcd.etcdctl(host, ['get', '/proof', '--print-value-only']), host.name).toBe(`${proof}\n`);
    const held = await keysOn(etcd, host);
    const lost = acknowledged.filter(([key, value]) => held.get(key) !== value).map(([key]) => key);
    expect(lost, `keys that ${host.name} lacks`).toEqual([]);
  }
}

/** Writes without a break, moving to the next host after a failure. Acknowledged keys join `etcd.keys`. */
export function startWriter(etcd: DrillEtcd, hosts: LabHost[], pauseMs = 25) {
  const tally = { acknowledged: 0, failed: 0, longestGapMs: 0 };
  const prefix = `/drill/${randomUUID()}/`;
  let stopped = false;
  let lastSuccess = performance.now();
  const writing = (async () => {
    for (let number = 0; !stopped; number++) {
      const [key, value] = [prefix + number, `value ${number}`];
      const write = etcd.gateway.put(hosts[tally.failed % hosts.length], [[key, value]], 5000);
      const acknowledged = await write.then(() => true).catch(() => false);
      tally.longestGapMs = Math.max(tally.longestGapMs, performance.now() - lastSuccess);
      tally[acknowledged ? 'acknowledged' : 'failed']++;
      if (acknowledged) {
        etcd.keys.set(key, value);
        lastSuccess = performance.now();
      }
      await sleep(pauseMs);
    }
  })();
  const stop = async () => {
    stopped = true;
    await writing;
    return tally;
  };
  return { tally, stop };
}
