import type { ClusterKey, EtcdInstall, EtcdSettings, LogPosition } from './etcd';

/** One etcd on one host: all that a step needs to drive it. It may not be installed yet. */
export interface Instance {
  host: string;
  cluster: ClusterKey;
  install: EtcdInstall;
  settings: EtcdSettings;
}

export interface DataPaths {
  dataDir: string;
  walDir: string;
}

export function instanceOf(host: string, { cluster, install, settings }: Omit<Instance, 'host'>): Instance {
  return { host, cluster, install, settings };
}

export function memberName({ settings }: Pick<Instance, 'settings'>): string {
  return settings.name ?? 'default';
}

export const USUAL_DATA_DIRS = ['/var/lib/etcd', '/var/lib/etcd-events'];

export function dataPaths({ settings }: Pick<Instance, 'settings'>): DataPaths {
  const dataDir = (settings['data-dir'] ?? `/${memberName({ settings })}.etcd`).replace(/\/+$/, '');
  return { dataDir, walDir: settings['wal-dir']?.replace(/\/+$/, '') || `${dataDir}/member/wal` };
}

/** Whether the log must be copied and moved by itself. */
export function isWalApart({ dataDir, walDir }: DataPaths): boolean {
  return !walDir.startsWith(`${dataDir}/member/`);
}

/** Where a member's data lies once it is in this folder of a run. */
export function dataPathsIn(dataDir: string, member: Pick<Instance, 'settings'>): DataPaths {
  const live = dataPaths(member);
  return { dataDir, walDir: dataDir + (isWalApart(live) ? '/wal' : live.walDir.slice(live.dataDir.length)) };
}

export function databasePath({ dataDir }: DataPaths): string {
  return `${dataDir}/member/snap/db`;
}

export function urlsOf({ settings }: Pick<Instance, 'settings'>, setting: string): string[] {
  return (settings[setting] ?? '').split(',').filter(Boolean);
}

export function peerUrls(instance: Pick<Instance, 'settings'>): string[] {
  return urlsOf(instance, 'initial-advertise-peer-urls');
}

export function shareUrl(some: readonly string[], others: readonly string[]): boolean {
  return some.some((url) => others.includes(url));
}

export interface Peer {
  name: string;
  peerUrls: string[];
}

export function formatInitialCluster(peers: readonly Peer[]): string {
  return peers.flatMap((peer) => peer.peerUrls.map((url) => `${peer.name}=${url}`)).join(',');
}

export function parseInitialCluster(instance: Pick<Instance, 'settings'>): Peer[] {
  const urlsByName = new Map<string, string[]>();
  for (const entry of urlsOf(instance, 'initial-cluster')) {
    const [name = '', url = ''] = entry.split('=');
    urlsByName.set(name, [...(urlsByName.get(name) ?? []), url]);
  }
  return [...urlsByName].map(([name, urls]) => ({ name, peerUrls: urls }));
}

/** Positive when `a` is the fresher log, as raft judges it. */
export function comparePositions(a: LogPosition | null, b: LogPosition | null): number {
  return (a?.term ?? 0) - (b?.term ?? 0) || (a?.index ?? 0) - (b?.index ?? 0);
}

export function formatPosition(position: LogPosition | null): string {
  return position ? `term ${position.term}, index ${position.index}` : 'no entry';
}

export function peerOf(instance: Instance): Peer {
  return { name: memberName(instance), peerUrls: peerUrls(instance) };
}

const KNOWN_SETTING =
  /^(name|data-dir|wal-dir|initial-cluster(-state)?|[a-z-]+-(urls|file)|heartbeat-interval|election-timeout|quota-backend-bytes|force-new-cluster)$/;

/** Facts leave the host, so only settings that are needed, and known to be no secret, are kept. */
export function knownSettings(settings: EtcdSettings): EtcdSettings {
  return Object.fromEntries(Object.entries(settings).filter(([setting]) => KNOWN_SETTING.test(setting)));
}
