import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { KUBEADM_FILE } from '../../../shared/model';
import { sh } from '../../host';
import type { LabHost } from '../host';
import { CERTIFICATES } from '../kubespray/certificates';
import { bootstrap, certify } from '../kubespray/cluster';
import { settingsOf } from '../kubespray/files';
import { IMAGES } from './host-files';
import { initAndJoin, initConfiguration, KUBEADM_API, toArguments, type Nodes } from './install';

export const CLIENT_FILE = '/etc/kubernetes/kubeadm-client.conf';
/** Kubespray leaves an expired token in that file. No cluster knows this one. */
export const SPENT_TOKEN = 'abcdef.0123456789abcdef';
export const ENCRYPTION_FILE = '/etc/kubernetes/ssl/secrets_encryption.yaml';
const SCHEDULER_FILE = '/etc/kubernetes/kubescheduler-config.yaml';

/** Each host's copy names that host as the endpoint, and that host's etcd client certificate. */
function clusterFields(host: LabHost, all: LabHost[]): object {
  const external = {
    endpoints: all.map(({ address }) => `https://${address}:2379`),
    caFile: `${CERTIFICATES}/ca.pem`,
    certFile: `${CERTIFICATES}/node-${host.name}.pem`,
    keyFile: `${CERTIFICATES}/node-${host.name}-key.pem`,
  };
  return {
    clusterName: 'cluster.local',
    etcd: { external },
    certificatesDir: '/etc/kubernetes/ssl',
    apiServer: {
      extraArgs: toArguments({ 'encryption-provider-config': ENCRYPTION_FILE }),
      certSANs: ['kubernetes', 'localhost', '127.0.0.1', ...all.flatMap(({ name, address }) => [name, address])],
    },
    scheduler: {
      extraArgs: toArguments({ config: SCHEDULER_FILE }),
      extraVolumes: [{ name: 'scheduler-config', hostPath: SCHEDULER_FILE, mountPath: SCHEDULER_FILE, readOnly: true }],
    },
  };
}

export function clientConfiguration(worker: LabHost, discovery: object): string {
  const nodeRegistration = { name: worker.name };
  return stringify({ apiVersion: KUBEADM_API, kind: 'JoinConfiguration', discovery, nodeRegistration });
}

/** The worker reaches every API server through a proxy on its own loopback. */
async function installProxy({ controlPlanes, worker }: Nodes): Promise<void> {
  const upstreams = controlPlanes.map(({ address }) => `    server ${address}:6443;`);
  const configuration = [
    ...['error_log stderr notice;', 'events {}', 'stream {', '  upstream kube_apiserver {', '    least_conn;'],
    ...upstreams,
    ...['  }', '  server {', '    listen 127.0.0.1:6443;', '    proxy_pass kube_apiserver;'],
    ...['    proxy_timeout 10m;', '    proxy_connect_timeout 1s;', '  }', '}', ''],
  ];
  const volumeMounts = [{ name: 'etc-nginx', mountPath: '/etc/nginx', readOnly: true }];
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'nginx-proxy', namespace: 'kube-system' },
    spec: {
      hostNetwork: true,
      containers: [{ name: 'nginx-proxy', image: IMAGES.nginx, volumeMounts }],
      volumes: [{ name: 'etc-nginx', hostPath: { path: '/etc/nginx' } }],
    },
  };
  await worker.write('/etc/nginx/nginx.conf', configuration.join('\n'));
  await worker.write('/etc/kubernetes/manifests/nginx-proxy.yml', stringify(pod));
  await worker.run(sh`
    sed -i 's#server: .*#server: https://localhost:6443#' /etc/kubernetes/kubelet.conf
    systemctl restart kubelet`);
}

/** As Kubespray leaves it: etcd under systemd, API servers with its paths, and Secrets encrypted at rest. */
export async function installKubespray(nodes: Nodes): Promise<void> {
  const { controlPlanes, worker } = nodes;
  // This lab is not linked to the machine, so nothing here may use the gateway.
  await bootstrap(await certify(controlPlanes), (host) => settingsOf(host, controlPlanes));
  const secretbox = { keys: [{ name: 'key', secret: randomBytes(32).toString('base64') }] };
  const encryption = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers: [{ secretbox }, { identity: {} }] }],
  };
  const scheduler = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    clientConnection: { kubeconfig: '/etc/kubernetes/scheduler.conf' },
  };
  for (const host of [...controlPlanes, worker]) {
    await host.run(sh`mkdir -p /etc/kubernetes/ssl; ln -s ssl /etc/kubernetes/pki`);
  }
  for (const host of controlPlanes) {
    await host.write(KUBEADM_FILE, initConfiguration(host, clusterFields(host, controlPlanes)), { mode: 0o640 });
    await host.write(ENCRYPTION_FILE, stringify(encryption), { mode: 0o640 });
    await host.write(SCHEDULER_FILE, stringify(scheduler));
  }
  await initAndJoin(nodes, KUBEADM_FILE);
  const bootstrapToken = {
    apiServerEndpoint: `${controlPlanes[0].address}:6443`,
    token: SPENT_TOKEN,
    unsafeSkipCAVerification: true,
  };
  await worker.write(CLIENT_FILE, clientConfiguration(worker, { bootstrapToken }), { mode: 0o640 });
  await installProxy(nodes);
}
