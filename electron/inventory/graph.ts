import { memo } from '../../shared/memo';
import type { Source } from '../../shared/model';
import { badInput, LIMITS, type Variables } from './entries';
import { expandPattern } from './parse/patterns';

export interface Group {
  name: string;
  source: Source | null;
  parents: Set<Group>;
  variables: Variables;
}

export interface Host {
  name: string;
  source: Source | null;
  /** The groups that list it directly. */
  groups: Set<Group>;
  variables: Variables;
}

export function newHost(name: string, source: Source | null = null, port: number | null = null): Host {
  const variables: Variables = new Map(port ? [['ansible_port', { value: port, source }]] : []);
  return { name, source, groups: new Set(), variables };
}

/** Hosts and groups, as Ansible holds them before it reads group_vars and host_vars. */
export class Graph {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  private readonly undeclared = new Set<Group>();
  private readonly depths = new Map<Group, number>();
  private readonly members = new Map<Group, Set<Host>>();
  private assignments = 0;
  readonly all = this.declare('all', null);
  private readonly ungrouped = this.declare('ungrouped', null);

  /** A reference to a group that must be declared somewhere, possibly further on. */
  mention(name: string, source: Source | null): Group {
    let group = this.groups.get(name);
    if (!group) {
      group = { name, source, parents: new Set(), variables: new Map() };
      this.groups.set(name, group);
      this.undeclared.add(group);
    }
    return group;
  }

  declare(name: string, source: Source | null): Group {
    const group = this.mention(name, source);
    this.undeclared.delete(group);
    return group;
  }

  addHosts(pattern: string, group: Group, variables: Variables, source: Source | null): void {
    const { names, port } = expandPattern(pattern, source);
    this.assignments += names.length * (1 + variables.size);
    for (const name of names) {
      // As in Ansible, a port after the name counts only where the host first appears.
      const host = this.hosts.get(name) ?? newHost(name, source, port);
      this.hosts.set(name, host);
      if (this.hosts.size > LIMITS.hosts || this.assignments > LIMITS.values) {
        throw badInput(source, 'the inventory grows far beyond any real cluster.', 'Check its ranges.');
      }
      this.join(host, group);
      for (const [variable, entry] of variables) host.variables.set(variable, entry);
    }
  }

  join(host: Host, group: Group): void {
    if (group === this.all || group === this.ungrouped) return;
    host.groups.add(group);
    this.members.set(group, (this.members.get(group) ?? new Set<Host>()).add(host));
  }

  /** Call once everything is read. */
  validate(): void {
    for (const { name, source } of this.undeclared) {
      throw badInput(source, `the group ${name} is not defined.`, `Correct the name, or add a [${name}] section.`);
    }
    for (const group of this.groups.values()) this.depthOf(group);
  }

  /** Every group of a host but `all`, in the order in which their variables apply: the last one wins. */
  groupsOf(host: Host): Group[] {
    const groups = new Set(host.groups.size > 0 ? host.groups : [this.ungrouped]);
    for (const group of groups) for (const parent of group.parents) if (parent !== this.all) groups.add(parent);
    const priority = (group: Group): number => Number(group.variables.get('ansible_group_priority')?.value ?? 1);
    return [...groups].sort(
      (a, b) => this.depthOf(a) - this.depthOf(b) || priority(a) - priority(b) || (a.name < b.name ? -1 : 1),
    );
  }

  /** In Ansible's order: a group's own hosts, then those of its children, level by level. */
  hostsOf(root: Group): string[] {
    if (root === this.all) return [...this.hosts.keys()];
    if (root === this.ungrouped)
      return [...this.hosts.values()].filter((host) => !host.groups.size).map((host) => host.name);
    const family = new Set([root]);
    for (const parent of family)
      for (const group of this.groups.values()) if (group.parents.has(parent)) family.add(group);
    return [...new Set([...family].flatMap((group) => [...(this.members.get(group) ?? [])].map((host) => host.name)))];
  }

  private depthOf(group: Group, path: Group[] = []): number {
    return memo(this.depths, group, () => {
      if (path.includes(group) || (group === this.all && group.parents.size > 0)) {
        const names = [...path.slice(path.indexOf(group)), group].map(({ name }) => name).reverse();
        const source = group.source ?? [...group.parents][0]?.source ?? null;
        throw badInput(source, `a group contains itself: ${names.join(' > ')}.`, 'Remove one of these children.');
      }
      let depth = group === this.all ? 0 : 1;
      if (path.length <= LIMITS.depth) {
        for (const parent of group.parents) depth = Math.max(depth, this.depthOf(parent, [...path, group]) + 1);
      }
      if (Math.max(depth, path.length) > LIMITS.depth) {
        throw badInput(group.source, `groups nest more than ${LIMITS.depth} deep.`, 'Flatten the groups.');
      }
      return depth;
    });
  }
}
