import type { LabHost } from '../../../electron/drill/host';
import type { LayoutName } from '../incident';
import { run } from '../shell';
import type { World } from '../world';

/** What only a person can mend, and what the product must say for that person to know of it. */
export interface Sign {
  /** A finding with one of these ids, on the host. */
  findings: string[];
  /** Or these words, in a sentence that names the host. */
  words?: RegExp;
}

export interface Obstacle extends Sign {
  name: string;
  host: LabHost;
  /** Is given the commands that its finding came with. */
  mend(commands: string[]): Promise<unknown>;
}

type Act = (world: World, host: LabHost) => Promise<unknown>;

export interface Primitive {
  /** Two faults that share a part never strike one host. */
  parts: ('power' | 'link' | 'ssh' | 'process' | 'data' | 'disk' | 'config' | 'inventory' | 'membership')[];
  /** How many members. "none" is given the bystander, and "run" is a run of the product. Default: one. */
  strikes?: 'one' | 'some' | 'none' | 'run';
  /** How often it is drawn. Default: 1. */
  weight?: number;
  leastMembers?: number;
  only?: LayoutName[];
  /** It may also strike during a run. */
  midRun?: boolean;
  /** Nothing on the host's disk survives. */
  losesHost?: boolean;
  /** The host may begin a cluster of its own. */
  splits?: boolean;
  /** It may take members off the list, which the product then need not bring back. */
  evicts?: boolean;
  inject: Act;
  obstacle?: Sign & { mend(world: World, host: LabHost, commands: string[]): Promise<unknown> };
}

/** Runs a script while etcd is down, with the data directory in $DATA, and starts etcd again. */
export const whileDown =
  (script: string): Act =>
  ({ layout }, host) =>
    run(host, `DATA=${layout.dataDir}\n${layout.crash}\n${script}\n${layout.start}`);
