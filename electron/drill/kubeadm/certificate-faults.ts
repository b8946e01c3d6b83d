import { randomBytes } from 'node:crypto';
import { KUBELET_CERTIFICATE, KUBERNETES_FOLDER } from '../../../shared/model';
import { sh } from '../../host';
import type { LabHost } from '../host';
import { together } from '../machine';
import { redate, type Ca } from '../redate';
import type { Fault } from '../scenario';
import { bootNode } from './disks';
import type { KubernetesDrill } from './drill';
import { ENCRYPTION_FILE } from './kubespray';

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
