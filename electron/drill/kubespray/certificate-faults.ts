import { sh } from '../../host';
import type { Members } from '../etcd';
import type { LabHost } from '../host';
import { together, until } from '../machine';
import { redate, type Ca } from '../redate';
import { writeInventory, type Fault } from '../scenario';
import { CERTIFICATES } from './certificates';

const etcdCa = (host: LabHost): Ca => ({
  host,
  certFile: `${CERTIFICATES}/ca.pem`,
  keyFile: `${CERTIFICATES}/ca-key.pem`,
});

/** Every host's certificates, and every copy of them. */
async function redateEtcd(members: Members, daysLeft: number): Promise<void> {
  const paths = members.flatMap(({ name }) =>
    ['member', 'admin', 'node'].map((kind) => `${CERTIFICATES}/${kind}-${name}.pem`),
  );
  await together(paths.map((path) => redate(members, path, etcdCa(members[0]), daysLeft)));
}

const RESTART = sh`systemctl kill -s KILL etcd; systemctl restart --no-block etcd`;

function untilLogged(host: LabHost, pattern: string): Promise<void> {
  return until(`etcd on ${host.name} to complain`, () => host.run(sh`journalctl -u etcd | grep -qE ${pattern}`));
}

/** Open connections are never checked again, so it takes a reboot to bring the cluster down. */
export const expireAndReboot: Fault = async ({ etcd }) => {
  await redateEtcd(etcd.members, -2);
  await together(etcd.members.map((host) => host.powerOff()));
  await together(etcd.members.map((host) => host.powerOn()));
  // A wiped member knows no peer to call, so only the first is waited for.
  await untilLogged(etcd.members[0], 'certificate has expired');
};

export const leaveTenDays: Fault = ({ etcd }) => redateEtcd(etcd.members, 10);

export const dropThirdsName: Fault = async ({ etcd, member }) => {
  const host = member(3);
  const path = `${CERTIFICATES}/member-${host.name}.pem`;
  await redate(etcd.members, path, etcdCa(host), 300, 'DNS:localhost,IP:127.0.0.1');
  await host.run(RESTART);
  await untilLogged(member(1), 'certificate is valid for');
};

/** The inventory follows, as its keeper would have it. */
export const moveThird: Fault = async ({ lab, etcd, member }) => {
  const host = member(3);
  await host.readdress(`${lab.subnet}.113`);
  await writeInventory(lab, { etcd: etcd.members }, { etcd_deployment_type: 'host' });
  await host.run(RESTART);
  await untilLogged(host, 'cannot assign requested address');
};

export const giveThirdAnotherCa: Fault = async ({ member }) => {
  const host = member(3);
  const { certFile, keyFile } = etcdCa(host);
  await host.run(sh`
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=etcd-ca -days 3650 \\
      -keyout ${keyFile} -out ${certFile}
    ${RESTART}`);
  await untilLogged(host, 'unknown authority');
};
