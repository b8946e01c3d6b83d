import { join } from 'node:path';
import { memo } from '../../shared/memo';
import { Encrypted, LIMITS, placeOf, Verbatim, type Entry, type Variables } from './entries';
import type { Graph, Host } from './graph';
import { parseVariables } from './parse/yaml';
import type { Expression } from './template/expression';
import { compileTemplate, isTemplate } from './template/template';
import { Mapping, Missing, Unresolved, type Value } from './template/values';
import { varsFolder, type Layer } from './vars-files';
import type { Vault } from './vault';

/** `Ansible_Host` means nothing to Ansible, but is plain enough where `ansible_host` is set nowhere. */
function withLowerCaseNames(layers: Layer[]): Variables {
  const lowerCased: Variables = new Map();
  for (const layer of layers) {
    for (const [name, entry] of layer instanceof Encrypted ? [] : layer) {
      if (/[A-Z]/.test(name) && /^ansible_/i.test(name)) lowerCased.set(name.toLowerCase(), entry);
    }
  }
  return lowerCased;
}

const isUsed = (layer: Layer): boolean => layer instanceof Encrypted || layer.size > 0;

/** What applies to a host: the names of its groups, and its variables with the strongest first. */
interface Stack {
  groups: string[];
  layers: Layer[];
}

/** Knows which variables apply to each host, in Ansible's order of precedence. */
export class VariableStore {
  private readonly groupVars: (group: string) => Layer[];
  private readonly hostVars: (host: string) => Layer[];
  private readonly stacks = new Map<Host, Stack>();
  private readonly inherited = new Map<string, Stack & { lowerCased: Variables }>();
  private readonly opened = new Map<Encrypted, Variables>();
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

  stackOf(host: Host): Stack {
    return memo(this.stacks, host, () => {
      const { groups, layers, lowerCased } = this.inheritedBy(host);
      const own = [host.variables, ...this.hostVars(host.name), ...this.extra];
      const fallback = withLowerCaseNames(own);
      return { groups, layers: own.reverse().concat(layers, fallback, lowerCased).filter(isUsed) };
    });
  }

  /** Null while the layer is encrypted. */
  open(layer: Layer): Variables | null {
    if (!(layer instanceof Encrypted)) return layer;
    const text = this.vault.open(layer);
    return text === null ? null : memo(this.opened, layer, () => parseVariables(text, layer.source?.file ?? null));
  }

  template(text: string): Expression {
    return memo(this.templates, text, () => compileTemplate(text));
  }

  hostsOf(name: string): string[] | undefined {
    const group = this.graph.groups.get(name);
    return memo(this.members, name, () => group && this.graph.hostsOf(group));
  }

  /** Thousands of hosts share a few combinations of groups. */
  private inheritedBy(host: Host): Stack & { lowerCased: Variables } {
    return memo(this.inherited, JSON.stringify([...host.groups].map(({ name }) => name)), () => {
      const groups = this.graph.groupsOf(host);
      const all = [this.graph.all, ...groups];
      const layers = [...all.map(({ variables }) => variables), ...all.flatMap(({ name }) => this.groupVars(name))];
      return {
        groups: groups.map(({ name }) => name).sort(),
        lowerCased: withLowerCaseNames(layers),
        layers: layers.reverse(),
      };
    });
  }
}

/** The working out of one value. */
export class Evaluation {
  /** Encrypted text that it needed, or an encrypted file that could have changed it. */
  locked: Encrypted[] = [];
  private results?: Map<Host, Map<Entry, Value>>;
  private depth = 0;

  constructor(private readonly store: VariableStore) {}

  find(host: Host, name: string): Entry | undefined {
    for (const layer of this.store.stackOf(host).layers) {
      const variables = this.store.open(layer);
      if (!variables && layer instanceof Encrypted) this.locked.push(layer);
      const entry = variables?.get(name);
      if (entry) return entry;
    }
    return undefined;
  }

  /** Throws Unresolved. */
  resolve(host: Host, entry: Entry): Value {
    if (typeof entry.value === 'string' && !isTemplate(entry.value)) return entry.value;
    if (++this.depth > LIMITS.depth) throw new Unresolved('its variables refer to each other in a circle');
    this.results ??= new Map();
    const results = memo(this.results, host, () => new Map());
    const value = memo(results, entry, () => this.evaluate(host, entry));
    this.depth--;
    return value;
  }

  private evaluate(host: Host, { value }: Entry): Value {
    if (value instanceof Verbatim) return value.text;
    if (value instanceof Encrypted) {
      const text = this.store.vault.open(value);
      if (text !== null) return text;
      this.locked.push(value);
      throw new Unresolved(`${placeOf(value.source)} is encrypted`);
    }
    if (Array.isArray(value)) return value.map((item) => this.resolve(host, item));
    if (value instanceof Map) {
      return new Mapping((key) => {
        const item = value.get(key);
        return item && this.resolve(host, item);
      });
    }
    if (typeof value !== 'string') return value;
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
