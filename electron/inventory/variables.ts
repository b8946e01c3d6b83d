import { join } from 'node:path';
import { LIMITS, placeOf, Sealed, Verbatim, type Entry, type Variables } from './entries';
import type { Graph, Host } from './graph';
import { parseVariables } from './parse/yaml';
import { remember } from './remember';
import type { Expression } from './template/expression';
import { compileTemplate, isTemplate } from './template/template';
import { Mapping, Missing, Unresolved, type Value } from './template/values';
import { varsFolder, type Layer } from './vars-files';
import type { Vault } from './vault';

/** `Ansible_Host` means nothing to Ansible, but is plain enough where `ansible_host` is set nowhere. */
function recase(variables: Variables): Variables[] {
  const recased: Variables[] = [];
  for (const [name, entry] of variables) {
    if (/[A-Z]/.test(name) && /^ansible_/i.test(name)) recased.push(new Map([[name.toLowerCase(), entry]]));
  }
  return recased;
}

/** Knows which variables apply to each host, in Ansible's order of precedence. */
export class VariableStore {
  private readonly groupVars: (group: string) => Layer[];
  private readonly hostVars: (host: string) => Layer[];
  private readonly stacks = new Map<Host, { groups: string[]; layers: Layer[] }>();
  private readonly opened = new Map<Sealed, Variables>();
  private readonly recased = new Map<Variables, Variables[]>();
  private readonly templates = new Map<string, Expression>();
  private readonly members = new Map<string, string[] | undefined>();

  constructor(
    readonly graph: Graph,
    readonly vault: Vault,
    readonly folder: string | null,
    private readonly extra: Layer[],
  ) {
    this.groupVars = varsFolder(folder && join(folder, 'group_vars'));
    this.hostVars = varsFolder(folder && join(folder, 'host_vars'));
  }

  /** The layers come strongest first. */
  stackOf(host: Host): { groups: string[]; layers: Layer[] } {
    return remember(this.stacks, host, () => {
      const groups = [this.graph.all, ...this.graph.groupsOf(host)];
      const layers = [
        ...groups.map((group) => group.variables),
        ...groups.flatMap((group) => this.groupVars(group.name)),
        host.variables,
        ...this.hostVars(host.name),
        ...this.extra,
      ];
      const fallbacks = layers.flatMap((layer) =>
        layer instanceof Sealed ? [] : remember(this.recased, layer, () => recase(layer)),
      );
      return {
        groups: groups
          .slice(1)
          .map((group) => group.name)
          .sort(),
        layers: [...fallbacks, ...layers].filter((layer) => layer instanceof Sealed || layer.size > 0).reverse(),
      };
    });
  }

  /** Null while the layer is encrypted. */
  open(layer: Layer): Variables | null {
    if (!(layer instanceof Sealed)) return layer;
    const text = this.vault.open(layer);
    return text === null ? null : remember(this.opened, layer, () => parseVariables(text, layer.source?.file ?? null));
  }

  template(text: string): Expression {
    return remember(this.templates, text, () => compileTemplate(text));
  }

  hostsOf(name: string): string[] | undefined {
    const group = this.graph.groups.get(name);
    return remember(this.members, name, () => group && this.graph.hostsOf(group));
  }
}

/** The working out of one value. */
export class Evaluation {
  /** Encrypted text that it needed, or an encrypted file that could have changed it. */
  readonly locked = new Set<Sealed>();
  private readonly results = new Map<Host, Map<Entry, Value>>();
  private depth = 0;

  constructor(private readonly store: VariableStore) {}

  find(host: Host, name: string): Entry | undefined {
    for (const layer of this.store.stackOf(host).layers) {
      const variables = this.store.open(layer);
      if (!variables && layer instanceof Sealed) this.locked.add(layer);
      const entry = variables?.get(name);
      if (entry) return entry;
    }
    return undefined;
  }

  /** Throws Unresolved. */
  resolve(host: Host, entry: Entry): Value {
    if (++this.depth > LIMITS.depth) throw new Unresolved('its variables refer to each other in a circle');
    const results = remember(this.results, host, () => new Map<Entry, Value>());
    const value = remember(results, entry, () => this.work(host, entry));
    this.depth--;
    return value;
  }

  private work(host: Host, { value }: Entry): Value {
    if (value instanceof Verbatim) return value.text;
    if (value instanceof Sealed) {
      const text = this.store.vault.open(value);
      if (text !== null) return text;
      this.locked.add(value);
      throw new Unresolved(`${placeOf(value.source)} is encrypted`);
    }
    if (Array.isArray(value)) return value.map((item) => this.resolve(host, item));
    if (value instanceof Map) {
      return new Mapping((key) => {
        const item = value.get(key);
        return item && this.resolve(host, item);
      });
    }
    if (typeof value !== 'string' || !isTemplate(value)) return value;
    return this.store.template(value)((name) => {
      const found = this.variable(host, name);
      return found === undefined ? new Missing(name) : found;
    });
  }

  private variable(host: Host, name: string): Value | undefined {
    switch (name) {
      case 'inventory_hostname':
        return host.name;
      case 'inventory_hostname_short':
        return /^[\d.]+$/.test(host.name) ? host.name : host.name.split('.')[0];
      case 'inventory_dir':
        return this.store.folder ?? undefined;
      case 'inventory_file':
        return host.source?.file;
      case 'group_names':
        return this.store.stackOf(host).groups;
      case 'groups':
        return new Mapping((group) => this.store.hostsOf(group));
      case 'hostvars':
        return new Mapping((hostName) => {
          const other = this.store.graph.hosts.get(hostName);
          return other && new Mapping((variable) => this.variable(other, variable));
        });
      default: {
        const entry = this.find(host, name);
        return entry && this.resolve(host, entry);
      }
    }
  }
}
