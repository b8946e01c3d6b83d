import type { ClientTls } from '../gateway';
import type { LabHost } from '../host';
import { CERTIFICATES } from './certificates';

export type Settings = Record<string, string>;

export function adminFiles({ name }: LabHost): ClientTls {
  const admin = `${CERTIFICATES}/admin-${name}`;
  return { ca: `${CERTIFICATES}/ca.pem`, cert: `${admin}.pem`, key: `${admin}-key.pem` };
}

export function settingsOf(host: LabHost, members: LabHost[]): Settings {
  const nameOf = (member: LabHost): string => `etcd${members.indexOf(member) + 1}`;
  const peerUrl = (member: LabHost): string => `https://${member.address}:2380`;
  const clientUrl = `https://${host.address}:2379`;
  const localUrl = 'https://127.0.0.1:2379';
  const admin = adminFiles(host);
  const member = `${CERTIFICATES}/member-${host.name}`;
  return {
    ETCD_DATA_DIR: '/var/lib/etcd',
    ETCD_ADVERTISE_CLIENT_URLS: clientUrl,
    ETCD_INITIAL_ADVERTISE_PEER_URLS: peerUrl(host),
    ETCD_INITIAL_CLUSTER_STATE: 'existing',
    ETCD_METRICS: 'basic',
    ETCD_LISTEN_CLIENT_URLS: `${clientUrl},${localUrl}`,
    ETCD_ELECTION_TIMEOUT: '5000',
    ETCD_HEARTBEAT_INTERVAL: '250',
    ETCD_INITIAL_CLUSTER_TOKEN: 'k8s_etcd',
    ETCD_LISTEN_PEER_URLS: peerUrl(host),
    ETCD_NAME: nameOf(host),
    ETCD_PROXY: 'off',
    ETCD_INITIAL_CLUSTER: members.map((peer) => `${nameOf(peer)}=${peerUrl(peer)}`).join(','),
    ETCD_AUTO_COMPACTION_RETENTION: '8',
    ETCD_SNAPSHOT_COUNT: '100000',
    ETCD_QUOTA_BACKEND_BYTES: '2147483648',
    ETCD_MAX_REQUEST_BYTES: '1572864',
    ETCD_LOG_LEVEL: 'info',
    ETCD_MAX_SNAPSHOTS: '5',
    ETCD_MAX_WALS: '5',
    ETCD_ENABLE_V2: 'true',
    ETCD_TRUSTED_CA_FILE: admin.ca,
    ETCD_CERT_FILE: `${member}.pem`,
    ETCD_KEY_FILE: `${member}-key.pem`,
    ETCD_CLIENT_CERT_AUTH: 'true',
    ETCD_PEER_TRUSTED_CA_FILE: admin.ca,
    ETCD_PEER_CERT_FILE: `${member}.pem`,
    ETCD_PEER_KEY_FILE: `${member}-key.pem`,
    ETCD_PEER_CLIENT_CERT_AUTH: 'True',
    ETCDCTL_ENDPOINTS: localUrl,
    ETCDCTL_CACERT: admin.ca,
    ETCDCTL_KEY: admin.key,
    ETCDCTL_CERT: admin.cert,
    ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK: 'True',
    ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL: '5s',
  };
}

export function environmentFile(settings: Settings): string {
  const entries = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  return ['# Environment file for etcd\n', ...entries].join('');
}

export function unitFile(unit: string): string {
  return `[Unit]
Description=etcd
After=network.target

[Service]
Type=notify
User=root
EnvironmentFile=/etc/${unit}.env
ExecStart=/usr/local/bin/etcd
NotifyAccess=all
Restart=always
RestartSec=10s
LimitNOFILE=40000

[Install]
WantedBy=multi-user.target
`;
}

export function etcdctlScript(host: LabHost): string {
  const { ca, cert, key } = adminFiles(host);
  return `#!/bin/bash\netcdctl --cacert ${ca} --cert ${cert} --key ${key} "$@"\n`;
}
