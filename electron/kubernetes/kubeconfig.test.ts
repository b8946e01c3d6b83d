import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { writeTree } from '../inventory/testing';
import { loadKubeconfig } from './kubeconfig';

const scratch = writeTree({});
afterAll(() => rmSync(scratch, { recursive: true }));

const noHosts = { shell: () => expect.unreachable('A host was contacted.') };
const config = {
  'current-context': 'staging',
  contexts: ['staging', 'prod'].map((name) => ({ name, context: { cluster: name, user: name } })),
  clusters: ['staging', 'prod'].map((name) => ({ name, cluster: { server: `https://${name}.example` } })),
  users: [
    { name: 'staging', user: { token: 'staging-token' } },
    { name: 'prod', user: { 'client-key': 'keys/prod.key' } },
  ],
};
const save = (changes) =>
  join(writeTree({ config: stringify({ ...config, ...changes }), 'keys/prod.key': 'key' }, scratch), 'config');
const load = (changes, context?) => loadKubeconfig({ host: null, path: save(changes) }, context, noHosts);

test('gives its current context by default', async () => {
  expect(await load({})).toMatchObject({ name: 'staging', user: { token: 'staging-token' } });
});

test('gives the named context alone, with the files beside it', async () => {
  expect(await load({}, 'prod')).toEqual({
    name: 'prod',
    cluster: { server: 'https://prod.example' },
    user: { 'client-key-data': btoa('key') },
  });
});

test.each([
  [{}, 'Prod', 'has no context named "Prod"'],
  [{ 'current-context': '' }, undefined, 'has no current context'],
  [{ clusters: [] }, undefined, 'defines no cluster'],
  [{ clusters: [{ name: 'staging' }] }, undefined, 'gives no server'],
  [{ clusters: [config.clusters[1]] }, undefined, 'has no cluster named "staging"'],
  [{ users: null }, undefined, 'has no user named "staging"'],
  [{ contexts: [config.contexts[0], config.contexts[0]] }, undefined, 'defines the context "staging" twice'],
  [{ users: [{ name: 'staging', user: { exec: { command: 'login' } } }] }, undefined, 'logs in through a plugin'],
])('%# is refused', (changes, context, message) => expect(load(changes, context)).rejects.toThrow(message));

test('lists its contexts when the choice is wrong', () =>
  expect(load({}, 'dev')).rejects.toMatchObject({ advice: 'Choose with --context. It has "staging" and "prod".' }));
