import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { RequorumError } from '../../../shared/errors';
import { run, sh } from '../../host';
import { Gateway, type ClientTls, type Entry } from '../gateway';
import type { LabHost } from '../host';
import type { EtcdVersion } from '../images';
import { machine, together } from '../machine';
import type { DrillEtcd } from '../scenario';
import { CERTIFICATES, certificatesFor } from './certificates';
import {
  adminFiles,
  environmentFile,
  etcdctlScript,
  EVENTS,
  MAIN,
  settingsOf,
  unitFile,
  type Service,
  type Settings,
} from './files';
import { largeSnapshot, restore } from './large-database';

export interface EtcdOptions {
  /** Must match the hosts' layer. Default: 3.5. */
  version?: EtcdVersion;
  /** Added to /etc/etcd.env, or replacing its lines. */
  settings?: Settings;
  walDirectory?: string;
  /** Also installs Kubespray's second cluster, for Kubernetes events. */
  events?: boolean;
  /** How many keys to write under /drill/. Default: 100. */
  keys?: number;
  /** Fills the database to at least this many MiB, under /bulk/. */
  databaseMiB?: number;
}

/** An etcd cluster under systemd, as Kubespray installs it. */
export class KubesprayEtcd implements DrillEtcd {
  readonly keys = new Map<string, string>();
  readonly gateway: Gateway;

  constructor(
    readonly members: [LabHost, ...LabHost[]],
    readonly service: Service,
    tls: ClientTls,
  ) {
    this.gateway = new Gateway(tls, service.clientPort);
  }

  etcdctl(host: LabHost, args: string[]): Promise<string> {
    const { ca, cert, key } = adminFiles(host);
    const url = `https://127.0.0.1:${this.service.clientPort}`;
    return host.run(sh`etcdctl --endpoints ${url} --cacert ${ca} --cert ${cert} --key ${key} ${args}`);
  }

  /** Writes new keys, and waits until these members hold them. */
  async write(count: number, members: [LabHost, ...LabHost[]] = this.members): Promise<void> {
    const numbers = Array.from({ length: count }, (_, index) => this.keys.size + index);
    const entries = numbers.map((number): Entry => [`/drill/${number}`, `${this.service.unit} value ${number}`]);
    await this.gateway.put(members[0], entries);
    for (const [key, value] of entries) this.keys.set(key, value);
    await this.gateway.caughtUp(members);
  }

  /** Needs every member running. */
  lead(host: LabHost): Promise<void> {
    return this.gateway.moveLeader(host, this.members);
  }

  async stop(host: LabHost): Promise<void> {
    await host.run(sh`systemctl stop ${this.service.unit}`);
  }

  /** Does not wait for the member to serve, which it cannot without a quorum. */
  async start(host: LabHost): Promise<void> {
    await host.run(sh`systemctl start --no-block ${this.service.unit}`);
  }

  /** Sets up the unit on every member, and waits until all serve. */
  async bootstrap(settingsFor: (host: LabHost) => Settings): Promise<void> {
    const { unit } = this.service;
    const [first, ...others] = this.members;
    const unitPath = `/etc/systemd/system/${unit}.service`;
    const configure = (host: LabHost, extra: Settings = {}): Promise<void> =>
      host.write(`/etc/${unit}.env`, environmentFile({ ...settingsFor(host), ...extra }), { mode: 0o640 });
    // With Kubespray's timers the first election takes seconds. So the last member first runs outside its unit,
    // with short ones. It wins at once and hands the lead over, through the gateway, which only a linked lab has.
    const hasty = first.lab.isLinked ? others.at(-1) : undefined;
    const hastyUnit = `first-election-${this.service.peerPort}`;
    const startHastily = sh`
      systemd-run --quiet --collect --unit ${hastyUnit} -p EnvironmentFile=/etc/${unit}.env -p Type=notify \\
        -p KillSignal=SIGKILL env ETCD_HEARTBEAT_INTERVAL=40 ETCD_ELECTION_TIMEOUT=480 etcd`;
    await together(
      this.members.map(async (host) => {
        await host.write(unitPath, unitFile(this.service));
        await configure(host, { ETCD_INITIAL_CLUSTER_STATE: 'new' });
        await host.run(sh`
          ln -s ${unitPath} /etc/systemd/system/multi-user.target.wants/
          ${host === hasty ? startHastily : sh`systemctl start ${unit}`}`);
        await configure(host);
      }),
    );
    if (!hasty) return;
    await this.lead(first);
    await hasty.run(sh`systemctl stop ${hastyUnit}; systemctl start ${unit}`);
  }
}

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

export async function adminTls(host: LabHost): Promise<ClientTls> {
  const files = adminFiles(host);
  return { ca: await host.read(files.ca), cert: await host.read(files.cert), key: await host.read(files.key) };
}

/** Gives every host the certificates of all. */
export async function certify(hosts: [LabHost, ...LabHost[]]): Promise<ClientTls> {
  const certificates = await certificatesFor(hosts);
  await together(hosts.map((host) => installCertificates(host, certificates, host === hosts[0])));
  return adminTls(hosts[0]);
}

/** Kubespray's first install leaves a backup on every host: one of the still empty cluster. */
async function leaveFirstBackup(etcd: KubesprayEtcd): Promise<void> {
  const [first, ...others] = etcd.members;
  const folder = `/var/backups/etcd-${new Date().toISOString().slice(0, 19).replace('T', '_')}`;
  await first.run(sh`mkdir -m 600 ${folder}`);
  await etcd.etcdctl(first, ['snapshot', 'save', `${folder}/snapshot.db`]);
  await together(others.map((host) => cp(join(first.root, folder), join(host.root, folder), { recursive: true })));
}

/** Installs etcd on running hosts that have `etcdLayer`, in a linked lab. The first host ends up leading. */
export async function installEtcd(
  hosts: LabHost[],
  { version = '3.5', settings, walDirectory, events, keys = 100, databaseMiB }: EtcdOptions = {},
): Promise<{ etcd: KubesprayEtcd; events: KubesprayEtcd | null }> {
  const [first, ...others] = hosts;
  if (!first) throw new RequorumError('input', 'A drill needs at least one etcd member.');
  const tls = await certify([first, ...others]);

  const extra = { ...settings, ...(walDirectory && { ETCD_WAL_DIR: walDirectory }) };
  const mainSettings = (host: LabHost): Settings => ({ ...settingsOf(MAIN, host, hosts), ...extra });
  if (databaseMiB) {
    const snapshot = await largeSnapshot(first, tls, version, databaseMiB);
    await together(hosts.map((host) => restore(host, snapshot, mainSettings(host))));
  }

  const bringUp = async (service: Service, settingsFor: typeof mainSettings): Promise<KubesprayEtcd> => {
    const etcd = new KubesprayEtcd([first, ...others], service, tls);
    await etcd.bootstrap(settingsFor);
    if (service === MAIN && !databaseMiB) await leaveFirstBackup(etcd);
    await etcd.write(keys);
    await etcd.lead(first);
    return etcd;
  };
  const main = bringUp(MAIN, mainSettings);
  const second = events ? bringUp(EVENTS, (host) => settingsOf(EVENTS, host, hosts)) : Promise.resolve(null);
  await together([main, second]);
  return { etcd: await main, events: await second };
}
