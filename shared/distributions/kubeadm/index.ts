import { podManifest } from '../../formats/pod-manifest';
import type { Distribution } from '../distribution';

/** A static pod whose manifest holds all settings. Kubespray's "kubeadm" deployment type is this too. */
export const kubeadm: Distribution = {
  name: 'kubeadm',
  async recognise({ supervisor, environment, flags, files: [manifest] }) {
    const settings = { ...environment, ...flags };
    const isOwn = supervisor === 'static-pod' && manifest && !settings['config-file'];
    return isOwn ? { configFile: manifest.path, settings } : null;
  },
  format: podManifest,
  caFiles: ['/etc/kubernetes/pki/ca.crt', '/etc/kubernetes/pki/etcd/ca.crt'],
  // A static pod needs a kubelet that has joined, so `kubeadm join` adds the member.
  setUp: null,
};
