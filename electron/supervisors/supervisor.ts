import type { EtcdFacts } from '../../shared/model';
import type { Script } from '../host';
import type { Shell } from '../ssh/types';

/** What runs one etcd. It only writes scripts, so a plan can show what will run. */
export interface Supervisor {
  /** Succeeds if the process runs. */
  isRunning: Script;
  /** Prints the ID of the process, if it runs. */
  pids: Script;
  /** Succeeds if `hold` is in force. */
  isHeld: Script;
  /** Stops etcd, by force after the grace period, and keeps it from starting, also after a reboot. */
  hold(this: void, graceSeconds: number): Script;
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
  /** For setting the same service up on another host. Missing where only the distribution's own tool can. */
  service?: {
    definition: string;
    /** Shell words for all files that may belong to it. */
    files: Script;
    holdFile: string;
    enable: Script;
    disable: Script;
  };
}

export type Installed = Pick<EtcdFacts, 'cluster' | 'install' | 'settings' | 'process' | 'held' | 'forceFlagIn'>;

export interface Detected {
  installed: Installed[];
  /** The name of an installation that cannot be driven. */
  unsupported: string | null;
  /** The file that a unit takes all of etcd's settings from, if it is gone. Nothing else is known of that etcd. */
  lostSettings?: string;
}

export type Detector = (shell: Shell) => Promise<Detected>;

export const unsupported = (what: string | null): Detected => ({ installed: [], unsupported: what });

export function merged(found: readonly Detected[]): Detected {
  return {
    installed: found.flatMap(({ installed }) => installed),
    unsupported: found.find(({ unsupported }) => unsupported)?.unsupported ?? null,
    lostSettings: found.find(({ lostSettings }) => lostSettings)?.lostSettings,
  };
}
