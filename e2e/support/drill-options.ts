// What specs and benchmarks may ask of a drill, beyond what an operator's has.
import type { DrillEtcd, Members } from '../../electron/drill/etcd';
import type { Layout } from '../../electron/drill/etcd-only';
import type { LabHost } from '../../electron/drill/host';
import { bootstrap, certify, installKubesprayEtcd, leaveFirstBackup } from '../../electron/drill/kubespray/cluster';
import { settingsOf } from '../../electron/drill/kubespray/files';
import type { Lab } from '../../electron/drill/lab';
import { quiet, together } from '../../electron/drill/machine';
import type { Drill, Scenario } from '../../electron/drill/scenario';
import { installEventsCluster } from './events-cluster';
import { largeSnapshot, restore } from './large-database';

export interface DrillOptions extends Layout {
  walDirectory?: string;
  /** Also installs Kubespray's second cluster, for Kubernetes events. */
  events?: boolean;
  /** How many keys to write under /drill/. Default: 100. */
  keys?: number;
  /** Fills the database to at least this many MiB, under /bulk/. */
  databaseMiB?: number;
}

/** Installs etcd as Kubespray does, on running hosts that have `etcdLayer`. The first host ends up leading. */
export async function installEtcd(members: Members, options: DrillOptions) {
  const { version = '3.5', walDirectory, keys, databaseMiB } = options;
  const settings = { ...options.settings, ...(walDirectory && { ETCD_WAL_DIR: walDirectory }) };
  if (keys === undefined && !databaseMiB) return installKubesprayEtcd(members, settings);

  const settingsFor = (host: LabHost) => ({ ...settingsOf(host, members), ...settings });
  const etcd = await certify(members);
  if (databaseMiB) {
    const snapshot = await largeSnapshot(members[0], version, databaseMiB);
    await together(members.map((host) => restore(host, snapshot, settingsFor(host))));
  }
  await bootstrap(etcd, settingsFor);
  if (!databaseMiB) await leaveFirstBackup(etcd);
  await etcd.write(keys ?? 100);
  await etcd.lead(members[0]);
  return etcd;
}

/** Builds a scenario in an empty, linked lab. The options that a `Layout` lacks give it Kubespray's etcd. */
export async function startScenario<Made extends Drill>(
  scenario: Scenario<Made, Layout>,
  lab: Lab,
  options: DrillOptions = {},
) {
  const { walDirectory, events: hasEvents, keys, databaseMiB, ...layout } = options;
  let events: DrillEtcd | undefined;
  if (walDirectory || hasEvents || keys !== undefined || databaseMiB) {
    layout.install = async (members, settings) => {
      const etcd = await installEtcd(members, { ...options, settings });
      if (hasEvents) events = await installEventsCluster(members);
      return etcd;
    };
  }
  if (hasEvents) layout.variables = { etcd_deployment_type: 'host', etcd_events_cluster_setup: true };
  return Object.assign(await scenario.start(lab, quiet, layout), { events });
}
