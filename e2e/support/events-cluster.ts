import { DrillEtcd, type Members } from '../../electron/drill/etcd';
import type { LabHost } from '../../electron/drill/host';
import { bootstrap } from '../../electron/drill/kubespray/cluster';
import { adminFiles, settingsOf } from '../../electron/drill/kubespray/files';

const MAIN_ONLY = /^ETCDCTL_|^ETCD_(LOG_LEVEL|MAX_SNAPSHOTS|MAX_WALS|ENABLE_V2|EXPERIMENTAL_)/;

function eventsSettingsOf(host: LabHost, members: Members) {
  const main = settingsOf(host, members);
  const changed = {
    ...main,
    ETCD_DATA_DIR: '/var/lib/etcd-events',
    ETCD_INITIAL_CLUSTER_TOKEN: 'k8s_events_etcd',
    ETCD_NAME: `${main.ETCD_NAME}-events`,
    ETCD_INITIAL_CLUSTER: main.ETCD_INITIAL_CLUSTER.replaceAll('=', '-events='),
  };
  return Object.fromEntries(
    Object.entries(changed)
      .filter(([name]) => !MAIN_ONLY.test(name))
      .map(([name, value]) => [name, value.replaceAll(':2379', ':2383').replaceAll(':2380', ':2382')]),
  );
}

/** Kubespray's second cluster, for Kubernetes events, on hosts that have the first one's certificates. */
export async function installEventsCluster(members: Members) {
  const events = await DrillEtcd.open(members, { tlsFiles: adminFiles, port: 2383, label: 'etcd-events ' });
  await bootstrap(events, (host) => eventsSettingsOf(host, members), 'etcd-events');
  await events.write(100);
  await events.lead(members[0]);
  return events;
}
