import { stringify } from 'yaml';
import { sh } from '../../host';
import { Gateway, type Entry } from '../gateway';
import type { LabHost } from '../host';
import { baseImage, etcdLayer } from '../images';
import type { Lab } from '../lab';
import { together, type Progress } from '../machine';
import { scenario, writeInventory, type Drill, type Scenario } from '../scenario';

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
async function certify(first: LabHost, members: LabHost[]): Promise<void> {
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

async function build(lab: Lab, progress: Progress): Promise<Drill> {
  await baseImage(progress);
  const layer = await etcdLayer('3.5', progress);
  progress('Booting 5 hosts');
  const members = await lab.boot(['n1', 'n2', 'n3'], { layers: [layer] });
  await lab.boot(['n4', 'n5']);
  progress('Installing etcd');
  const first = lab.host('n1');
  await certify(first, members);
  await together(
    members.map(async (host) => {
      await host.write(CONFIG_FILE, `# This member.\n${stringify(configOf(host, members))}`);
      await host.write('/etc/systemd/system/etcd.service', UNIT);
      await host.run(sh`systemctl enable -q --now etcd`);
    }),
  );
  const read = (file: string): Promise<string> => first.read(`${PKI}/${file}`);
  const gateway = new Gateway({
    ca: await read('ca.crt'),
    cert: await read('server.crt'),
    key: await read('server.key'),
  });
  const entries = Array.from({ length: 100 }, (_, number): Entry => [`/drill/${number}`, `value ${number}`]);
  await gateway.put(first, entries);
  const login = sh`--endpoints https://127.0.0.1:2379 --cacert ${PKI}/ca.crt --cert ${PKI}/server.crt --key ${PKI}/server.key`;
  const etcdctl = (host: LabHost, args: string[]): Promise<string> => host.run(sh`etcdctl ${login} ${args}`);
  const connect = await writeInventory(lab, { etcd: members }, {});
  return { lab, connect, etcd: { members, gateway, keys: new Map(entries), etcdctl } };
}

/** A scenario on etcd as a hand install leaves it, with the spares n4 and n5. */
export function plainEtcd(description: string, ...poweredOff: string[]): Scenario {
  return scenario(
    description,
    build,
    poweredOff.map(
      (name) =>
        ({ lab }) =>
          lab.host(name).powerOff(),
    ),
  );
}
