import { sh } from '../electron/host';
import { expect, fingerprint, test } from './support/fixtures';

test("a host with k3s's folder is named and refused, and nothing changes @long", async ({ startDrill }) => {
  const { etcd, member, requorum } = await startDrill('member-down');
  await member(2).run(sh`mkdir -p /var/lib/rancher/k3s/server/tls`);
  const before = await fingerprint(etcd.members);

  const { findings } = (await requorum(['diagnose', '--json'])).json();
  expect(findings).toContainEqual(expect.objectContaining({ id: 'unsupported-layout', hosts: ['n2'] }));
  const refused = await requorum(['recover', '--yes', '--json']);
  expect([refused.code, refused.stderr]).toEqual([3, expect.stringContaining('n2 runs k3s')]);
  expect(await fingerprint(etcd.members)).toEqual(before);
});
