import { stringify } from 'yaml';
import { sh } from '../host';
import { DrillEtcd, type Members } from './etcd';
import type { Layout } from './etcd-only';
import type { LabHost } from './host';
import { together } from './machine';

const PKI = '/etc/etcd/pki';
export const CONFIG_FILE = '/etc/etcd/etcd.conf.yml';

const UNIT = `[Service]
Type=notify
ExecStart=/usr/local/bin/etcd --config-file ${CONFIG_FILE}
Restart=always

[Install]
WantedBy=multi-user.target
`;

function configOf({ name, address }: LabHost, members: LabHost[]): object {
  const tls = (file: string): object => ({
    ...{ 'cert-file': `${PKI}/${file}.crt`, 'key-file': `${PKI}/${file}.key` },
    ...{ 'trusted-ca-file': `${PKI}/ca.crt`, 'client-cert-auth': true },
  });
  return {
    name,
    'data-dir': '/srv/etcd',
    'listen-peer-urls': `https://${address}:2380`,
    'initial-advertise-peer-urls': `https://${address}:2380`,
    'listen-client-urls': `https://${address}:2379,https://127.0.0.1:2379`,
    'advertise-client-urls': `https://${address}:2379`,
    'initial-cluster': members.map((one) => `${one.name}=https://${one.address}:2380`).join(),
    'initial-cluster-state': 'new',
    'client-transport-security': tls('server'),
    'peer-transport-security': tls(`peer-${name}`),
  };
}

/** Only the first host has the CA's key, and each host only its own certificates. */
async function certify(members: Members): Promise<void> {
  const [first] = members;
  const request = sh`openssl req -x509 -days 3650 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc`;
  await first.run(sh`mkdir -p ${PKI}; cd ${PKI}; ${request} -subj /CN=etcd-ca -keyout ca.key -out ca.crt`);
  for (const host of members) {
    await host.write(`${PKI}/ca.crt`, await first.read(`${PKI}/ca.crt`));
    for (const file of ['server', `peer-${host.name}`]) {
      const pem = await first.run(sh`
        ${request} -CA ${PKI}/ca.crt -CAkey ${PKI}/ca.key -subj /CN=${host.name} -keyout - \\
          -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:${host.name},IP:${host.address},IP:127.0.0.1`);
      const [key = '', certificate = ''] = pem.split(/(?=-----BEGIN CERT)/);
      await host.write(`${PKI}/${file}.key`, key, { mode: 0o600 });
      await host.write(`${PKI}/${file}.crt`, certificate);
    }
  }
}

async function install(members: Members): Promise<DrillEtcd> {
  await certify(members);
  await together(
    members.map(async (host) => {
      await host.write(CONFIG_FILE, `# This member.\n${stringify(configOf(host, members))}`);
      await host.write('/etc/systemd/system/etcd.service', UNIT);
      await host.run(sh`systemctl enable -q --now etcd`);
    }),
  );
  const files = { ca: `${PKI}/ca.crt`, cert: `${PKI}/server.crt`, key: `${PKI}/server.key` };
  const etcd = await DrillEtcd.open(members, { tlsFiles: () => files });
  await etcd.write(100);
  return etcd;
}

/** etcd as a hand install leaves it, with the spares n4 and n5. */
export const PLAIN: Layout = { spares: 2, install, variables: {} };
