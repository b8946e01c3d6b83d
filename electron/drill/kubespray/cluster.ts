import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { run, sh } from '../../host';
import { DrillEtcd, type Members } from '../etcd';
import type { LabHost } from '../host';
import { machine, together } from '../machine';
import { CERTIFICATES, certificatesFor } from './certificates';
import { adminFiles, environmentFile, etcdctlScript, settingsOf, unitFile, type Settings } from './files';

async function installCertificates(host: LabHost, folder: string, isFirst: boolean): Promise<void> {
  await run(machine, sh`mkdir ${host.root}/etc/ssl/etcd; cp -r ${folder}/. ${host.root}/etc/ssl/etcd`);
  await host.write('/usr/local/bin/etcdctl.sh', etcdctlScript(host), { mode: 0o755 });
  // The first host made the files. The others received copies.
  const modes = isFirst
    ? sh`chmod 640 ../openssl.conf; chmod 644 *.pem; chmod 600 *-key.pem`
    : sh`rm ../openssl.conf; chown etcd *.pem; chmod 640 *.pem`;
  await host.run(sh`
    useradd --system --shell /sbin/nologin etcd
    cd ${CERTIFICATES}
    chown etcd . ..
    chmod 700 . ..
    ${modes}
    install -D -m 640 ca.pem /usr/local/share/ca-certificates/etcd-ca.crt
    cat ca.pem >>/etc/ssl/certs/ca-certificates.crt`);
}

/** Gives every member the certificates of all. The cluster that it returns does not run yet. */
export async function certify(members: Members): Promise<DrillEtcd> {
  const certificates = await certificatesFor(members);
  await together(members.map((host) => installCertificates(host, certificates, host === members[0])));
  return DrillEtcd.open(members, { tlsFiles: adminFiles, label: 'etcd ' });
}

/** Sets up the unit on every member, and waits until all serve. */
export async function bootstrap(
  etcd: DrillEtcd,
  settingsFor: (host: LabHost) => Settings,
  unit = 'etcd',
): Promise<void> {
  const [first, ...others] = etcd.members;
  const unitPath = `/etc/systemd/system/${unit}.service`;
  const configure = (host: LabHost, extra: Settings = {}): Promise<void> =>
    host.write(`/etc/${unit}.env`, environmentFile({ ...settingsFor(host), ...extra }), { mode: 0o640 });
  // With Kubespray's timers the first election takes seconds. So the last member first runs outside its unit,
  // with short ones. It wins at once and hands the lead over, through the gateway, which only a linked lab has.
  const hasty = first.lab.isLinked ? others.at(-1) : undefined;
  const hastyUnit = `first-election-${etcd.gateway.port}`;
  const startHastily = sh`
    systemd-run --quiet --collect --unit ${hastyUnit} -p EnvironmentFile=/etc/${unit}.env -p Type=notify \\
      -p KillSignal=SIGKILL env ETCD_HEARTBEAT_INTERVAL=40 ETCD_ELECTION_TIMEOUT=480 etcd`;
  await together(
    etcd.members.map(async (host) => {
      await host.write(unitPath, unitFile(unit));
      await configure(host, { ETCD_INITIAL_CLUSTER_STATE: 'new' });
      await host.run(sh`
        ln -s ${unitPath} /etc/systemd/system/multi-user.target.wants/
        ${host === hasty ? startHastily : sh`systemctl start ${unit}`}`);
      await configure(host);
    }),
  );
  if (!hasty) return;
  await etcd.lead(first);
  await hasty.run(sh`systemctl stop ${hastyUnit}; systemctl start ${unit}`);
}

/** Kubespray's first install leaves a backup on every host: one of the still empty cluster. */
export async function leaveFirstBackup(etcd: DrillEtcd): Promise<void> {
  const [first, ...others] = etcd.members;
  const folder = `/var/backups/etcd-${new Date().toISOString().slice(0, 19).replace('T', '_')}`;
  await first.run(sh`mkdir -m 600 ${folder}`);
  await etcd.etcdctl(first, ['snapshot', 'save', `${folder}/snapshot.db`]);
  await together(others.map((host) => cp(join(first.root, folder), join(host.root, folder), { recursive: true })));
}

/** etcd under systemd, as Kubespray installs it. The first member ends up leading. */
export async function installKubesprayEtcd(members: Members, settings?: Settings): Promise<DrillEtcd> {
  const etcd = await certify(members);
  await bootstrap(etcd, (host) => ({ ...settingsOf(host, members), ...settings }));
  await leaveFirstBackup(etcd);
  await etcd.write(100);
  await etcd.lead(members[0]);
  return etcd;
}
