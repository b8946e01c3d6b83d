import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { connectFlags } from '../electron/drill/scenario';
import { sh } from '../electron/host';
import { expect, test } from './support/fixtures';

const HEAD = 'apiVersion: kubeadm.k8s.io/v1beta4\nkind:';
const cluster = (body: string) => `${HEAD} ClusterConfiguration\n${body}\n`;

function save(name: string, text: string) {
  const file = test.info().outputPath(name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

test('compare tells equal, different and unreadable files apart', async ({ requorum }) => {
  const withToken = (token: string) => `---\n${HEAD} InitConfiguration\nbootstrapTokens: [{token: ${token}}]\n`;
  const bare = `local:${save('bare.yaml', cluster('') + withToken('abcdef.0123456789abcdef'))}`;
  const filled = `local:${save('filled.yaml', cluster('dns: {}\nclusterName: kubernetes') + withToken('abcdef.0123456789abcdef'))}`;
  const other = `local:${save('other.yaml', cluster('dns: {}\nclusterName: prod') + withToken('abcdef.fedcba9876543210'))}`;

  expect(await requorum(['compare', bare, filled])).toMatchObject({
    code: 0,
    stdout: 'Equal, with defaults applied.\n',
  });

  const different = await requorum(['compare', bare, other]);
  expect(different.code).toBe(1);
  expect(different.stdout).toContain('ClusterConfiguration.clusterName\n  < "kubernetes" (default)\n  > "prod"');
  expect(different.stdout).toContain('InitConfiguration.bootstrapTokens[0].token');
  expect(different.stdout).not.toMatch(/abcdef|dns/);

  expect((await requorum(['compare', bare, other, '--cluster-wide', '--json'])).json()).toMatchObject({
    equal: false,
    differences: [{ path: 'ClusterConfiguration.clusterName' }],
    notCompared: ['InitConfiguration'],
  });

  const withSecret = `local:${save('secret.yaml', `${cluster('')}---\n{apiVersion: v1, kind: Secret}`)}`;
  expect(await requorum(['compare', withSecret, `local:${save('cluster.yaml', cluster(''))}`])).toMatchObject({
    code: 0,
    stdout: 'Equal in what was compared, with defaults applied.\n\nNot compared: Secret.\n',
  });

  for (const [place, message] of [
    ['bare.yaml', 'does not say which machine'],
    [`${bare}.absent`, 'bare.yaml.absent on this machine'],
    [`local:${save('broken.yaml', cluster('a: ['))}`, 'not valid YAML'],
  ]) {
    expect(await requorum(['compare', bare, place])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  }
});

test('compare reads each file on the machine that its place names', async ({ startDrill, requorum }) => {
  const { connect, member } = await startDrill('one-lost');
  const compare = (...args: string[]) => requorum(['compare', ...args, ...connectFlags(connect)]);
  const onHost = '/root/kubeadm-config.yaml';
  for (const host of [member(1), member(2)]) {
    const text = cluster(`controlPlaneEndpoint: ${host.address}:6443`);
    await host.run(sh`printf %s ${text} >${onHost}`);
  }
  const onlyHere = save('here.yaml', cluster(`controlPlaneEndpoint: ${member(1).address}:6443`));

  expect((await compare(`n1:${onHost}`, `local:${onlyHere}`)).code).toBe(0);
  expect((await compare(`n1:${onHost}`, `n2:${onHost}`)).code).toBe(1);
  expect((await compare(`n1:${onHost}`, `n2:${onHost}`, '--cluster-wide')).code).toBe(0);

  for (const [place, message] of [
    [`n1:${onlyHere}`, `There is no ${onlyHere} on n1.`],
    [`local:${onHost}`, `There is no ${onHost} on this machine.`],
    [`n9:${onHost}`, 'There is no host named n9.'],
    [`n3:${onHost}`, 'n3'],
  ]) {
    expect(await compare(`n1:${onHost}`, place)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});
