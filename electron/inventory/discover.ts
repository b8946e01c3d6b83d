import { runningKey } from '../../shared/diagnosis/machines';
import type { HostEdit, HostFacts, InventoryHost, Role } from '../../shared/model';
import { nameInCertificate } from '../../shared/queries/etcd';
import type { HostList } from './host-list';
import { meansThisMachine } from './hosts';
import { ROLES } from './kubespray';
import { mentionedHosts, type MentionedHost } from './mentioned-hosts';
import { isHostName } from './parse/patterns';

export const isUsable = (name: string | null | undefined): name is string =>
  Boolean(name && isHostName(name) && !meansThisMachine(name));

function addRoles(host: InventoryHost, roles: Role[]): void {
  host.roles = ROLES.filter((role) => roles.includes(role) || host.roles.includes(role));
}

/** Grows the list of hosts from one node, by what each survey shows. */
export class Discovery {
  /** Hosts whose name is a guess, until they answer. Each is renamed at most once, so discovery ends. */
  private readonly guessed = new Set<string>();
  private readonly byAddress = new Map<string, InventoryHost>();
  private readonly byMachine = new Map<string | undefined, string>();
  private readonly found = new Set<InventoryHost>();

  /** The others are reached with the user and port of the `first` host. */
  constructor(
    private readonly hostList: HostList,
    private readonly first: HostEdit,
  ) {
    this.guessed.add(first.name);
    const given = hostList.get(first.name);
    if (given) given.description.isGiven = true;
  }

  /** Returns the hosts that are new, or newly named. */
  discover(hosts: HostFacts[]): InventoryHost[] {
    this.found.clear();
    for (const host of this.hostList.hosts)
      if (!this.byAddress.has(host.address)) this.byAddress.set(host.address, host);
    const mentioned = mentionedHosts(hosts);
    const owned = mentioned.filter(({ owner }) => owner);
    for (const facts of hosts) this.learnFrom(facts, owned);
    for (const mention of mentioned) this.follow(mention);
    this.hostList.sort();
    return this.hostList.hosts.filter((host) => this.found.has(host));
  }

  private learnFrom(facts: HostFacts, owned: MentionedHost[]): void {
    const { system, kubernetes, etcd } = facts;
    let host = this.hostList.get(facts.name)?.description;
    if (!host || !system) return;
    const machine = runningKey(facts);
    const certified = nameInCertificate(facts);
    if (this.guessed.delete(host.name)) {
      const name = [certified, kubernetes?.nodeName, system.hostname.split('.')[0]].find(isUsable);
      // Machines cloned from one image share a hostname, so only a better name may join two entries.
      const other = name && this.hostList.get(name)?.description;
      const isFitting = name && (!other || name === certified || system.addresses.includes(other.address));
      host = this.rename(host, this.byMachine.get(machine) ?? (isFitting ? name : host.name));
    }
    if (machine && !this.byMachine.has(machine)) this.byMachine.set(machine, host.name);
    for (const address of system.addresses) if (!this.byAddress.has(address)) this.byAddress.set(address, host);
    for (const { address, owner } of owned) if (owner === facts.name) this.byAddress.set(address, host);
    if (etcd.length > 0) addRoles(host, ['etcd']);
    if (kubernetes) addRoles(host, [kubernetes.isControlPlane ? 'control-plane' : 'worker']);
  }

  private follow({ address, role, name, memberName }: MentionedHost): void {
    let host = this.byAddress.get(address) ?? (isUsable(name) ? this.hostList.get(name)?.description : undefined);
    if (!host) {
      const free = [name, memberName].filter(isUsable).find((candidate) => !this.hostList.get(candidate)) ?? address;
      host = this.add({ ...this.first, name: free, address });
      this.guessed.add(free);
    } else if (
      isUsable(name) &&
      [host.address, host.memberName].includes(host.name) &&
      !this.hostList.get(name) &&
      this.guessed.delete(host.name)
    ) {
      host = this.rename(host, name);
    }
    this.byAddress.set(address, host);
    if (role) addRoles(host, [role]);
    host.memberName ??= memberName ?? null;
    if (role === 'etcd' && address !== host.address) host.accessAddress ??= address;
  }

  private add(edit: HostEdit): InventoryHost {
    const host = this.hostList.put(edit);
    this.found.add(host);
    return host;
  }

  /** If the name is taken, the two entries are one machine, and the named one stays. */
  private rename(old: InventoryHost, name: string): InventoryHost {
    if (name === old.name) return old;
    const { address, port, user, roles, memberName, accessAddress } = old;
    const host = this.hostList.get(name)?.description ?? this.add({ name, address, port, user });
    this.hostList.remove(old.name);
    addRoles(host, roles);
    host.memberName ??= memberName;
    host.accessAddress ??= accessAddress;
    if (old.isGiven) host.isGiven = true;
    for (const [known, owner] of this.byAddress) if (owner === old) this.byAddress.set(known, host);
    return host;
  }
}
