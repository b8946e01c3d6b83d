import { randomBytes } from 'node:crypto';
import {
  ADMIN_KUBECONFIG,
  DISCOVERY_FILE,
  KUBEADM_FILE,
  KUBELET_CERTIFICATE,
  KUBERNETES_FOLDER,
  MANIFESTS,
} from '../../../shared/model';
import { sh } from '../../host';
import type { LabHost } from '../host';
import { together, until } from '../machine';
import { redate, type Ca } from '../redate';
import type { Fault } from '../scenario';
import { bootNode } from './disks';
import type { KubernetesDrill } from './drill';
import { CLIENT_FILE, clientConfiguration, ENCRYPTION_FILE, SPENT_TOKEN } from './kubespray';

/** As after `remove_anonymous_access: true` on a Kubespray cluster whose worker had joined already. */
export const removeAnonymousAccess: Fault<KubernetesDrill> = async (drill) => {
  const discovery = { file: { kubeConfigPath: DISCOVERY_FILE }, tlsBootstrapToken: SPENT_TOKEN };
  await drill.kubectl(sh`-n kube-public delete rolebinding kubeadm:bootstrap-signer-clusterinfo`);
  await drill.worker.write(CLIENT_FILE, clientConfiguration(drill.worker, discovery), { mode: 0o640 });
  await drill.setVariables({ remove_anonymous_access: true });
};

/** Puts two names that kubeadm rejects into a Kubespray cluster's certSANs: one from the inventory, one from n2. */
export const addBadCertificateNames: Fault<KubernetesDrill> = async (drill) => {
  const [supplied, fullName] = ['node1,', 'kube-master.k8s_cluster'];
  const addNames = `s/^\\( *\\)- kubernetes$/&\\n\\1- ${supplied}\\n\\1- ${fullName}/`;
  for (const host of drill.controlPlanes) await host.run(sh`sed -i ${addNames} ${KUBEADM_FILE}`);
  await drill.lab.host('n2').run(sh`sed -i ${`s/ n2$/ ${fullName} n2/`} /etc/hosts`);
  await drill.kubectl(sh`
    -n kube-system get configmap kubeadm-config -o yaml | sed ${addNames} |
      kubectl --kubeconfig ${ADMIN_KUBECONFIG} replace -f -`);
  await drill.setVariables({ supplementary_addresses_in_ssl_keys: [supplied] });
};

/** As after a control-plane host was taken out by hand: the worker's proxy still lists it. */
export const leaveStaleUpstream: Fault<KubernetesDrill> = ({ lab, worker }) =>
  worker.run(sh`sed -i ${`s/least_conn;/&\\n    server ${lab.subnet}.99:6443;/`} /etc/nginx/nginx.conf`);

/** A backup from before an edit. Its name sorts last, so the kubelet prefers it. */
export const copySecondsManifest: Fault = async ({ etcd, member }) => {
  const host = member(2);
  await host.run(sh`
    cd ${MANIFESTS}; sed 's/^    - etcd$/&\\n    - --log-level=warn/' etcd.yaml >.copy; mv .copy etcd.yaml.bak`);
  await until('the kubelet to run the copy', () => host.run(sh`pgrep -ax etcd | grep -qe --log-level=warn`));
  await etcd.gateway.caughtUp([host]);
};

const PKI = `${KUBERNETES_FOLDER}/pki`;

/** What kubeadm issues, by CA. */
const ISSUED = {
  ca: [
    'pki/apiserver.crt',
    'pki/apiserver-kubelet-client.crt',
    'admin.conf',
    'controller-manager.conf',
    'scheduler.conf',
  ],
  'front-proxy-ca': ['pki/front-proxy-client.crt'],
  'etcd/ca': [
    'pki/apiserver-etcd-client.crt',
    'pki/etcd/server.crt',
    'pki/etcd/peer.crt',
    'pki/etcd/healthcheck-client.crt',
  ],
};

export const kubeadmCa = (host: LabHost, name = 'ca'): Ca => ({
  host,
  certFile: `${PKI}/${name}.crt`,
  keyFile: `${PKI}/${name}.key`,
});

/** A year has passed with no upgrade, two kubelets have missed their rotation, and the hosts reboot. */
export const expireAndRebootNodes: Fault<KubernetesDrill> = async ({ lab, controlPlanes, worker }) => {
  for (const host of controlPlanes) {
    const files = Object.entries(ISSUED).flatMap(([name, paths]) => paths.map((path) => ({ name, path })));
    await together(
      files.map(({ name, path }) => redate([host], `${KUBERNETES_FOLDER}/${path}`, kubeadmCa(host, name), -2)),
    );
  }
  for (const host of [lab.host('n3'), worker]) {
    await redate([host], KUBELET_CERTIFICATE, kubeadmCa(controlPlanes[0]), -2);
  }
  const nodes = [...controlPlanes, worker];
  await together(nodes.map((host) => host.powerOff()));
  await together(nodes.map(bootNode));
};

/** The API server that runs keeps the old key until its next start. */
export const changeThirdsEncryptionKey: Fault<KubernetesDrill> = ({ lab }) =>
  lab.host('n3').run(sh`sed -i ${`s|secret: .*|secret: ${randomBytes(32).toString('base64')}|`} ${ENCRYPTION_FILE}`);
