import { writeFileSync } from 'node:fs';
import type { LabHost } from '../../electron/drill/host';

/** The operator's inventory, as its keeper edits it. */
export class Inventory {
  /** Slips, by host name. */
  readonly wrongAddresses = new Map<string, string>();
  readonly leftOut = new Set<string>();
  readonly wronglyListed = new Set<string>();

  constructor(
    private readonly path: string,
    private readonly hosts: LabHost[],
    public members: string[],
    private readonly workers: string[],
  ) {}

  save() {
    const kept = (names: string[]) => names.filter((name) => !this.leftOut.has(name));
    const line = ({ name, address }: LabHost) =>
      `${name} ansible_host=${this.wrongAddresses.get(name) ?? address} ip=${address}`;
    const groups = {
      all: this.hosts.filter(({ name }) => !this.leftOut.has(name)).map(line),
      kube_control_plane: this.workers.length > 0 ? kept(this.members) : [],
      etcd: kept([...this.members, ...this.wronglyListed]),
      kube_node: this.workers,
    };
    const blocks = Object.entries(groups).map(([group, lines]) => [`[${group}]`, ...lines, ''].join('\n'));
    writeFileSync(this.path, blocks.join('\n'));
  }
}
