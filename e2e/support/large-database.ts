import { randomBytes } from 'node:crypto';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../../electron/drill/cache';
import { DrillEtcd } from '../../electron/drill/etcd';
import { MAX_BATCH, type Entry } from '../../electron/drill/gateway';
import type { LabHost } from '../../electron/drill/host';
import { adminFiles, type Settings } from '../../electron/drill/kubespray/files';
import { SLOW } from '../../electron/drill/machine';
import { sh } from '../../electron/host';

const PREFIX = '/bulk/';
const VALUE_BYTES = 8000;
const SNAPSHOT = '/var/tmp/bulk.db';
const SCRATCH = '/var/tmp/bulk';
const SCRATCH_PORT = 12379;

/** Fills a scratch etcd on the host, and keeps a snapshot of it. */
async function fill(host: LabHost, mebibytes: number): Promise<void> {
  const { ca, cert, key } = adminFiles(host);
  const url = `https://${host.address}:${SCRATCH_PORT}`;
  await host.run(sh`
    systemd-run --quiet --unit bulk etcd --data-dir ${SCRATCH} --listen-peer-urls http://127.0.0.1:12380 \\
      --listen-client-urls ${url} --advertise-client-urls ${url} --trusted-ca-file ${ca} --cert-file ${cert} \\
      --key-file ${key} --quota-backend-bytes ${8 * 1024 ** 3}`);
  const { gateway } = await DrillEtcd.open([host], { tlsFiles: adminFiles, port: SCRATCH_PORT });
  await gateway.caughtUp([host]);
  const size = async () => Number((await gateway.call<{ dbSize: string }>(host, 'maintenance/status')).dbSize);
  for (let batch = 0; (await size()) < mebibytes * 1024 ** 2; batch++) {
    const value = (): string => randomBytes(VALUE_BYTES / 2).toString('hex');
    const entries = Array.from({ length: MAX_BATCH }, (_, index): Entry => [`${PREFIX}${batch}/${index}`, value()]);
    await gateway.put(host, entries);
  }
  const save = sh`
    etcdctl --endpoints ${url} --cacert ${ca} --cert ${cert} --key ${key} snapshot save ${SNAPSHOT}
    systemctl stop bulk
    rm -r ${SCRATCH}`;
  await host.run(save, SLOW);
}

/** A cached snapshot of at least this size. The host that makes it must have its certificates. */
export async function largeSnapshot(host: LabHost, version: string, mebibytes: number): Promise<string> {
  const folder = await cached('database', [version, mebibytes, PREFIX, VALUE_BYTES].join(), async (draft) => {
    await fill(host, mebibytes);
    await copyFile(join(host.root, SNAPSHOT), join(draft, 'snapshot.db'));
  });
  return join(folder, 'snapshot.db');
}

/** Gives a member its data by a restore, which leaves almost no WAL to replay. */
export async function restore(host: LabHost, snapshot: string, settings: Settings): Promise<void> {
  const flags = {
    '--name': settings.ETCD_NAME,
    '--data-dir': settings.ETCD_DATA_DIR,
    '--wal-dir': settings.ETCD_WAL_DIR,
    '--initial-cluster': settings.ETCD_INITIAL_CLUSTER,
    '--initial-cluster-token': settings.ETCD_INITIAL_CLUSTER_TOKEN,
    '--initial-advertise-peer-urls': settings.ETCD_INITIAL_ADVERTISE_PEER_URLS,
  };
  const args = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  await copyFile(snapshot, join(host.root, SNAPSHOT));
  await host.run(sh`etcdctl snapshot restore ${SNAPSHOT} ${args}; rm ${SNAPSHOT}`, SLOW);
}
