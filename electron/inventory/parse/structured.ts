import { badInput, Encrypted, Verbatim, type Entry, type Variables } from '../entries';
import type { Graph, Group } from '../graph';
import { mappingIn } from './yaml';

export const LIST_ADVICE = 'Save the output of "ansible-inventory -i PATH --list" to a file, and open that.';

/** YAML inventories hold mappings here, and the output of `--list` holds lists of names. */
function membersOf(entry: Entry, what: string): Iterable<[string, Entry]> {
  if (entry.value === null || entry.value instanceof Map) return mappingIn(entry, what);
  return (Array.isArray(entry.value) ? entry.value : [entry]).map(({ value, source }) => {
    if (typeof value === 'string' || typeof value === 'number') return [String(value), { value: null, source }];
    throw badInput(source, `${what} must be names.`, 'Write each as "name:", with no dash before it.');
  });
}

function addHosts(entry: Entry, group: Group, graph: Graph): void {
  for (const [pattern, host] of membersOf(entry, `the hosts of ${group.name}`)) {
    graph.addHosts(pattern, group, variablesIn(host, `the variables of ${pattern}`), host.source);
  }
}

function addGroup(name: string, entry: Entry, graph: Graph): Group {
  const group = graph.declare(name, entry.source);
  if (Array.isArray(entry.value)) {
    addHosts(entry, group, graph);
    return group;
  }
  for (const [key, part] of mappingIn(entry, `the group ${name}`)) {
    const kind = key.toLowerCase();
    if (kind === 'hosts') addHosts(part, group, graph);
    else if (kind === 'vars')
      variablesIn(part, `the vars of ${name}`).forEach((value, variable) => group.variables.set(variable, value));
    else if (kind === 'children') {
      for (const [child, body] of membersOf(part, `the children of ${name}`))
        addGroup(child, body, graph).parents.add(group);
    } else {
      // Ansible skips it with a warning. Here, that could silently drop a host from the recovery.
      const cause = `the group ${name} holds "${key}", where only hosts, vars and children belong.`;
      throw badInput(part.source, cause, 'Check the indentation.');
    }
  }
  return group;
}

/** JSON has no tags, so `ansible-inventory --list` wraps encrypted and unsafe text in objects. */
export function variablesIn(entry: Entry, what: string): Variables {
  const variables = mappingIn(entry, what);
  for (const variable of variables.values()) {
    if (!(variable.value instanceof Map)) continue;
    const encrypted = variable.value.get('__ansible_vault')?.value;
    const unsafe = variable.value.get('__ansible_unsafe')?.value;
    if (typeof encrypted === 'string') variable.value = new Encrypted(encrypted, variable.source);
    else if (typeof unsafe === 'string') variable.value = new Verbatim(unsafe);
  }
  return variables;
}

/** Reads a YAML or JSON inventory, or what an inventory script or `ansible-inventory --list` printed. */
export function parseStructured(root: Entry, graph: Graph): void {
  const groups = mappingIn(root, 'an inventory');
  const plugin = groups.get('plugin');
  if (typeof plugin?.value === 'string')
    throw badInput(plugin.source, 'this configures an inventory plugin.', LIST_ADVICE);
  for (const [name, entry] of groups) if (name !== '_meta') addGroup(name, entry, graph);
  for (const [name, entry] of mappingIn(mappingIn(groups.get('_meta'), '_meta').get('hostvars'), 'hostvars')) {
    if (graph.hosts.has(name))
      graph.addHosts(name, graph.all, variablesIn(entry, `the variables of ${name}`), entry.source);
  }
}
