import { knownSettings } from '../../model';
import type { Distribution } from '../distribution';
import { configFile, logFolders, settingsInYaml } from './config-file';
import { ownCertificates, renamePaths } from './pki';

/** Installed by hand: a systemd unit that runs `etcd --config-file`, which makes etcd ignore flags and variables. */
export const plain: Distribution = {
  name: 'plain',
  async recognise({ supervisor, cluster, user, flags, environment, read, version }) {
    const path = flags['config-file'] ?? environment['config-file'];
    if (supervisor !== 'systemd' || cluster !== 'main' || !path?.startsWith('/')) return null;
    // The data that a run stages belongs to root.
    if (user !== 'root') return `etcd with a --config-file as the user ${user}`;
    const [text, release] = await Promise.all([read(path), version()]);
    const settings = settingsInYaml(text);
    const paths = Object.entries(knownSettings(settings)).filter(([setting]) => /-(dir|file)$/.test(setting));
    if (!settings['data-dir'] || paths.some(([, value]) => !value.startsWith('/'))) {
      return `etcd with a relative path or no data-dir in ${path}`;
    }
    if ([settings['auto-tls'], settings['peer-auto-tls']].includes('true')) return `etcd with auto-tls in ${path}`;
    // With a file, etcd 3.4 leaves its JSON gateway off unless it is told otherwise.
    const gateway = settings['enable-grpc-gateway'] ?? String(!/Version: 3\.[0-4]\./.test(release));
    return gateway === 'true' ? { configFile: path, settings } : `etcd without "enable-grpc-gateway: true" in ${path}`;
  },
  format: configFile,
  caFiles: ['', 'pki/', 'ssl/'].flatMap((folder) => [`/etc/etcd/${folder}ca.crt`, `/etc/etcd/${folder}ca.pem`]),
  setUp: {
    rename: renamePaths,
    wrappers: [],
    foldersFor: logFolders,
    whyTools: 'A later backup or repair needs them here.',
    certificates: ownCertificates,
  },
};
