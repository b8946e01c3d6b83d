import type { HostEdit, InventoryHost } from '../../shared/model';
import { newHost, type Host } from './graph';
import { applyEdit, describeHost } from './hosts';
import type { VariableStore } from './variables';

export interface ListedHost {
  host: Host;
  edit: HostEdit | undefined;
  /** What everyone else sees. It is updated in place as more becomes known. */
  description: InventoryHost;
}

/** The hosts of an inventory, together with those that the operator added or that were discovered. */
export class HostList {
  readonly hosts: InventoryHost[] = [];
  private readonly byName = new Map<string, ListedHost>();

  constructor(
    readonly store: VariableStore,
    edits: HostEdit[],
  ) {
    for (const host of store.graph.hosts.values()) this.list(host, undefined);
    for (const edit of edits) this.put(edit);
    this.sort();
  }

  get(name: string): ListedHost | undefined {
    return this.byName.get(name);
  }

  /** Adds a host, or corrects the one of that name. A new one gets the variables of the group `all`. */
  put(edit: HostEdit): InventoryHost {
    return this.list(this.get(edit.name)?.host ?? newHost(edit.name), edit);
  }

  sort(): void {
    this.hosts.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  remove(name: string): void {
    const listed = this.get(name);
    if (listed) this.hosts.splice(this.hosts.indexOf(listed.description), 1);
    this.byName.delete(name);
  }

  private list(host: Host, edit: HostEdit | undefined): InventoryHost {
    const known = this.get(host.name)?.description;
    const fresh = applyEdit(describeHost(this.store, host), edit);
    const description = known ? Object.assign(known, fresh) : fresh;
    if (!known) this.hosts.push(description);
    this.byName.set(host.name, { host, edit, description });
    return description;
  }
}
