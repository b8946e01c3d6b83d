import { randomUUID } from 'node:crypto';
import { folderOf } from '../../../shared/paths';
import { listOf } from '../../../shared/words';
import { succeeds } from '../../host';
import { answerAs, Api, configMapPath, requests, type ConfigMap, type KubeObject } from '../../kubernetes/api';
import { podRuns } from '../../kubernetes/static-pods';
import { retry, type Executor, type Scope } from '../work';
import { leasesIn, type Lease } from './nodes';
import { serversOf } from './own-cluster';

const PROOF = 'requorum-proof';
const PROOF_PATH = configMapPath(`kube-system/${PROOF}`);
const LASTING_SECRETS = `/api/v1/secrets?fieldSelector=${encodeURIComponent('type!=bootstrap.kubernetes.io/token')}&limit=200`;
const NAMES_ONLY = answerAs('PartialObjectMetadataList');
const CONTROLLERS = ['kube-controller-manager', 'kube-scheduler'];
const leaseOf = (name: string): string => `${leasesIn('kube-system')}/${name}`;

export const proveKubernetes: Executor<'prove-kubernetes'> = ({ servers }, scope) => ({
  commands: [
    requests.get(LASTING_SECRETS, NAMES_ONLY),
    requests.create(folderOf(PROOF_PATH)),
    requests.get(PROOF_PATH),
    requests.delete(PROOF_PATH),
    ...CONTROLLERS.map((name) => requests.get(leaseOf(name))),
  ],
  everyPass: true,
  async apply() {
    const [first, ...others] = await Promise.all(servers.map((server) => Api.open(server, scope)));
    if (!first) throw new Error('There is no API server to ask.');
    await readOldSecret(scope, [first, ...others]);
    await writeAndRead(scope, [first, ...others]);
    await Promise.all(CONTROLLERS.map((name) => awaitRenewal(scope, first, name)));
  },
});

const hostsOf = (apis: Api[]): string => listOf(apis.map(({ server }) => server.host));

/** The server must decrypt a Secret to give its metadata, so the proof needs none of its data. */
async function readOldSecret(scope: Scope, apis: [Api, ...Api[]]): Promise<void> {
  const { items } = await scope.waitFor('the list of Secrets', () =>
    apis[0].get<{ items: KubeObject[] | null }>(LASTING_SECRETS, NAMES_ONLY),
  );
  const [oldest] = (items ?? [])
    .map(({ metadata }) => metadata)
    .sort((a, b) => a.creationTimestamp.localeCompare(b.creationTimestamp));
  if (!oldest) return scope.info('The cluster holds no Secret, so none could be read.');
  const path = `/api/v1/namespaces/${oldest.namespace}/secrets/${oldest.name}`;
  await Promise.all(
    apis.map((api) =>
      scope.waitFor(`${api.server.host} to read a Secret`, () => api.get(path, answerAs('PartialObjectMetadata'))),
    ),
  );
  scope.info(
    `The Secret ${oldest.namespace}/${oldest.name}, made at ${oldest.creationTimestamp}, was read through ${hostsOf(apis)}.`,
  );
}

async function writeAndRead(scope: Scope, apis: [Api, ...Api[]]): Promise<void> {
  const [writer] = apis;
  const proof = randomUUID();
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: PROOF }, data: { proof } };
  await retry(scope, 'a new object to be written', async () => {
    await writer.delete(PROOF_PATH);
    await writer.create(folderOf(PROOF_PATH), object);
  });
  try {
    const reads = (api: Api) => async (): Promise<boolean> =>
      (await api.get<ConfigMap>(PROOF_PATH))?.data?.proof === proof;
    await Promise.all(apis.map((api) => scope.waitFor(`${api.server.host} to read the new object`, reads(api))));
  } finally {
    await retry(scope, 'the new object to be deleted', () => writer.delete(PROOF_PATH));
  }
  scope.info(`A new ConfigMap was written, read through ${hostsOf(apis)}, and deleted again.`);
}

async function awaitRenewal(scope: Scope, api: Api, name: string): Promise<void> {
  const read = (): Promise<Lease | null> => api.get<Lease>(leaseOf(name));
  const before = await retry(scope, `the lease of ${name}`, read);
  if (!before) return awaitProcess(scope, name);
  const renewed = async (): Promise<Lease | false> => {
    const lease = await read();
    return lease !== null && lease.spec.renewTime !== before.spec.renewTime && lease;
  };
  const { spec } = await scope.waitFor(`${name} to renew its lease`, renewed, 180_000);
  scope.info(`${name} on ${spec.holderIdentity?.split('_')[0]} renews its lease.`);
}

/** A controller has no lease if it runs without leader election, and also if it has never run. */
async function awaitProcess(scope: Scope, name: string): Promise<void> {
  const host = await scope.waitFor(`${name}, which has no lease, to run`, async () => {
    for (const { host } of serversOf(scope)) if (await succeeds(scope.shell(host), podRuns(name))) return host;
    return null;
  });
  scope.info(`${name} has no lease. It runs on ${host}.`);
}
