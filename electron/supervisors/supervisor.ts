import type { SettingChanges } from '../../shared/model/actions';
import type { EtcdFacts, EtcdSettings } from '../../shared/model/facts';
import type { Script } from '../host/script';
import type { Shell } from '../ssh/types';

/** How one etcd is installed. It only writes scripts and edits text, so a plan can show what will run. */
export interface Layout {
  /** Succeeds if the process runs. */
  isRunning: Script;
  /** Prints the ID of the process, if it runs. */
  pids: Script;
  /** Succeeds if `hold` is in force. */
  isHeld: Script;
  /** Stops etcd, by force after the grace period, and keeps it from starting, also after a reboot. */
  hold(graceSeconds: number): Script;
  /** Lifts the hold without starting etcd, as far as the layout can. */
  release: Script;
  /** Lifts the hold and starts etcd, without waiting for it. */
  start: Script;
  /** Starts a new process, without waiting for it. */
  restart(graceSeconds: number): Script;
  /** Makes an edit to the files that define the service count at its next start. */
  reload: Script;
  /** Puts this member's etcd, etcdctl and etcdutl first on PATH, for the rest of the script. */
  useTools: Script;
  /** Prints the name of each of those that is needed and absent. */
  missingTools: Script;
  /** Prints text that holds etcd's version. */
  version: Script;
  logTail(lines: number): Script;
  /** The text of the configuration file, with these settings changed and all else as it was. */
  configure(text: string, changes: SettingChanges): string;
  /** A setting as the configuration file spells it. */
  spell(setting: string, value: string): string;
}

export type Installed = Pick<EtcdFacts, 'cluster' | 'install' | 'settings' | 'process' | 'held' | 'forceFlagIn'>;

export interface Detected {
  installed: Installed[];
  /** The name of an installation that cannot be driven. */
  unsupported: string | null;
}

export type Detector = (shell: Shell) => Promise<Detected>;

const KNOWN_SETTING =
  /^(name|data-dir|wal-dir|initial-cluster(-state)?|[a-z-]+-(urls|file)|heartbeat-interval|election-timeout|quota-backend-bytes|force-new-cluster)$/;

/** Facts leave the host, so only settings that are needed, and known to be no secret, are kept. */
export function knownSettings(settings: Iterable<readonly [string, string]>): EtcdSettings {
  return Object.fromEntries([...settings].filter(([setting]) => KNOWN_SETTING.test(setting)));
}
