import { randomUUID } from 'node:crypto';
import { folderOf } from '../../shared/paths';
import { listOf } from '../../shared/words';
import { sh } from '../ssh/script';
import type { Executor, Scope } from '../steps/work';
import { answerAs, Api, configMapPath, shown, type ConfigMap, type KubeObject } from './api';
import { leasesIn, type Lease } from './nodes';

const PROOF = 'requorum-proof';
const CONTROLLERS = ['kube-controller-manager', 'kube-scheduler'];

export const proveKubernetes: Executor<'prove-kubernetes'> = ({ servers }, scope) => ({
  commands: servers
    .slice(0, 1)
    .flatMap((server) => [
      shown(server, sh`get secret OLDEST -o name`),
      shown(server, sh`-n kube-system create configmap ${PROOF}`),
      shown(server, sh`-n kube-system get lease ${CONTROLLERS}`),
    ]),
  everySitting: true,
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
  const lasting = `fieldSelector=${encodeURIComponent('type!=bootstrap.kubernetes.io/token')}&limit=200`;
  const { items } = await scope.waitFor('the list of Secrets', () =>
    apis[0].get<{ items: KubeObject[] | null }>(`/api/v1/secrets?${lasting}`, answerAs('PartialObjectMetadataList')),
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
  const path = configMapPath(`kube-system/${PROOF}`);
  const proof = randomUUID();
  await scope.waitFor('a new object to be written', async () => {
    await writer.delete(path);
    await writer.create(folderOf(path), {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: PROOF },
      data: { proof },
    });
    return true;
  });
  try {
    const reads = (api: Api) => async (): Promise<boolean> => (await api.get<ConfigMap>(path))?.data?.proof === proof;
    await Promise.all(apis.map((api) => scope.waitFor(`${api.server.host} to read the new object`, reads(api))));
  } finally {
    await scope.waitFor('the new object to be deleted', () => writer.delete(path).then(() => true));
  }
  scope.info(`A new ConfigMap was written, read through ${hostsOf(apis)}, and deleted again.`);
}

async function awaitRenewal(scope: Scope, api: Api, name: string): Promise<void> {
  const read = (): Promise<Lease | null> => api.get<Lease>(`${leasesIn('kube-system')}/${name}`);
  const { before } = await scope.waitFor(`the lease of ${name}`, async () => ({ before: await read() }));
  if (!before) return scope.info(`${name} has no lease, so it runs without leader election.`);
  const renewed = async (): Promise<Lease | false> => {
    const lease = await read();
    return lease !== null && lease.spec.renewTime !== before.spec.renewTime && lease;
  };
  const { spec } = await scope.waitFor(`${name} to renew its lease`, renewed, 180_000);
  scope.info(`${name} on ${spec.holderIdentity?.split('_')[0]} renews its lease.`);
}
