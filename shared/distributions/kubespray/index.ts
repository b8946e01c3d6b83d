import { envFile } from '../../formats/env-file';
import { knownSettings } from '../../model';
import type { Distribution } from '../distribution';
import { certificatePaths, newCertificates, renameCertificates } from './pki';

/** A systemd unit that takes all settings from environment files. */
export const kubespray: Distribution = {
  name: 'kubespray',
  async recognise({ supervisor, environment, flags, files }) {
    const file = files.findLast(({ text }) => text.includes('ETCD_INITIAL_CLUSTER=')) ?? files.at(-1);
    const hasFlags = Object.keys(knownSettings(flags)).some((flag) => flag !== 'force-new-cluster');
    const isOwn = supervisor === 'systemd' && file && !hasFlags && !environment['config-file'];
    return isOwn ? { configFile: file.path, settings: environment } : null;
  },
  format: envFile,
  caFiles: ['/etc/ssl/etcd/ssl/ca.pem', '/etc/kubernetes/ssl/ca.crt'],
  setUp: {
    rename: renameCertificates,
    wrappers: ['etcdctl.sh'],
    whyTools: 'Kubespray expects them on every member.',
    certificates: newCertificates,
    shared: { filesOf: certificatePaths, why: 'Kubespray issues them all anew if it finds any missing.' },
  },
};
