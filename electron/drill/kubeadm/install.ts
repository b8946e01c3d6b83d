import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { ADMIN_KUBECONFIG } from '../../../shared/model';
import { sh, succeeds, type Script } from '../../host';
import type { Members } from '../etcd';
import type { LabHost } from '../host';
import { SLOW, until } from '../machine';
import { ETCD_TAG, KUBELET_CONFIGURATION, KUBERNETES_VERSION } from './host-files';

export const KUBEADM_API = 'kubeadm.k8s.io/v1beta4';
/** Written before any incident, so that a recovery can be checked against it. */
export const WITNESS = { name: 'witness', value: 'written-before-the-incident' };

/** Debian's etcd is a few patch releases older than kubeadm asks of an external one. */
const OLDER_ETCD = '--ignore-preflight-errors=ExternalEtcdVersion';

export interface Nodes {
  controlPlanes: Members;
  worker: LabHost;
}

export function kubectl(host: LabHost, words: Script): Promise<string> {
  const server = `https://${host.address}:6443`;
  return host.run(sh`kubectl --kubeconfig ${ADMIN_KUBECONFIG} -s ${server} --request-timeout 20s ${words}`);
}

export function toArguments(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** A whole kubeadm file for `init`, around the given ClusterConfiguration fields. */
export function initConfiguration(host: LabHost, cluster: object): string {
  const documents = [
    { apiVersion: KUBEADM_API, kind: 'InitConfiguration', localAPIEndpoint: { advertiseAddress: host.address } },
    {
      apiVersion: KUBEADM_API,
      kind: 'ClusterConfiguration',
      kubernetesVersion: `v${KUBERNETES_VERSION}`,
      controlPlaneEndpoint: `${host.address}:6443`,
      dns: { disabled: true },
      proxy: { disabled: true },
      ...cluster,
    },
    KUBELET_CONFIGURATION,
  ];
  return documents.map((document) => stringify(document)).join('---\n');
}

/** Runs `kubeadm init` with a file on the first node, and joins the rest. */
export async function initAndJoin({ controlPlanes: [first, ...others], worker }: Nodes, file: string): Promise<void> {
  const key = randomBytes(32).toString('hex');
  await first.run(sh`kubeadm init --config ${file} ${OLDER_ETCD}`, SLOW);
  // The drill has no pod network. Only kube-proxy's ConfigMap matters, because it holds the endpoint.
  const proxy = ['--control-plane-endpoint', `${first.address}:6443`, '--kubernetes-version', KUBERNETES_VERSION];
  await first.run(sh`kubeadm init phase addon kube-proxy ${proxy}`);
  await kubectl(first, sh`-n kube-system delete daemonset kube-proxy`);
  const upload = sh`
    sed ${`/^kind: InitConfiguration/a certificateKey: "${key}"`} ${file} >/run/upload.yaml
    kubeadm init phase upload-certs --upload-certs --config /run/upload.yaml >&2
    kubeadm token create --print-join-command`;
  const join = (await first.run(upload)).trim().split(/\s+/);
  for (const host of others) await host.run(sh`${join} --control-plane --certificate-key ${key} ${OLDER_ETCD}`, SLOW);
  await worker.run(sh`${join}`, SLOW);
  await kubectl(first, sh`-n kube-system delete secret --field-selector type=bootstrap.kubernetes.io/token`);
  await kubectl(first, sh`create secret generic ${WITNESS.name} --from-literal value=${WITNESS.value}`);
}

/** Plain kubeadm: etcd in static pods with its default timers, and the first node as the endpoint. */
export async function installStacked(nodes: Nodes): Promise<void> {
  const [first] = nodes.controlPlanes;
  await first.write('/root/init.yaml', initConfiguration(first, { etcd: { local: { imageTag: ETCD_TAG } } }));
  await initAndJoin(nodes, '/root/init.yaml');
}

/** Node and Pod status is stale after a boot, so each component is asked itself. */
export async function untilReady({ controlPlanes, worker }: Nodes): Promise<void> {
  const patience = { timeoutMs: 600_000 };
  const answers = sh`
    for check in 6443/readyz 10257/healthz 10259/readyz; do curl -fsk -m 10 "https://127.0.0.1:$check" || exit; done`;
  for (const host of controlPlanes)
    await until(`the control plane on ${host.name}`, () => succeeds(host, answers), patience);
  const kubelet = sh`curl -fs -m 10 http://127.0.0.1:10248/healthz`;
  await until(`the kubelet on ${worker.name}`, () => succeeds(worker, kubelet), patience);
  const nodes = sh`wait --for condition=Ready --timeout 15s node --all`;
  await until('every Node', () => kubectl(controlPlanes[0], nodes), patience);
}
