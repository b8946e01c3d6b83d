import { RequorumError } from '../errors';
import type { Field, Leaf } from '../model';
import { PLAIN_FILE, type Configuration, type Resource, type Section } from './configuration';
import { withDefaults, type SectionKind } from './defaults';
import { EMPTY } from './empty';
import type { Fields } from './fields';
import { isShowable } from './secrets';
import { CONTROL_PLANE_TIMEOUT } from './versions';

/** Both sides are short descriptions that hold no secret: `"10.96.0.0/12" (default)`, `not set`, `hidden`. */
export interface Difference {
  path: string;
  left: string;
  right: string;
}

export interface Comparison {
  differences: Difference[];
  /** The documents, sections and fields that were left out, and in which the two sides may differ. */
  notCompared: string[];
}

interface CompareOptions {
  /** Only the ClusterConfiguration, which all control-plane hosts should share. */
  clusterWide?: boolean;
  /** Names and addresses of the hosts. Where each host's file names the host itself, these count as equal. */
  hostNames?: string[];
}

const MAX_SHOWN = 120;
const PER_HOST = /^(controlPlaneEndpoint$|apiServer\.certSANs$|etcd\.local\.)|\.extraArgs\.(bind|advertise)-address$/;
/** What Cluster API takes from the Cluster, or makes up for each machine, unless the object sets it. */
const FILLED_LATER =
  /^(networking\.|discovery\.|bootstrapTokens|clusterName$|controlPlaneEndpoint$|kubernetesVersion$|replicas$|version$|machineTemplate\.infrastructureRef\.)/;

export function compareConfigurations(
  left: Configuration,
  right: Configuration,
  options: CompareOptions = {},
): Comparison {
  const differences = new Map<string, Difference>();
  const notCompared = new Set([...left.skipped, ...right.skipped]);
  const pairs = options.clusterWide
    ? [[clusterResource(left), clusterResource(right)]]
    : pairResources(left.resources, right.resources);
  const paired = new Set(pairs.flat());
  for (const resource of [...left.resources, ...right.resources]) {
    if (!paired.has(resource)) notCompared.add(resource.name ? `${resource.kind}/${resource.name}` : resource.kind);
  }
  for (const [a, b] of pairs) {
    const resource = a ?? b;
    const label = pairs.length > 1 && resource?.name ? `${resource.name}: ` : '';
    const add = (found: Difference): unknown =>
      differences.set(label + found.path, { ...found, path: label + found.path });
    if (!a || !b) {
      add(presence(resource?.kind ?? '', Boolean(a)));
      continue;
    }
    const kinds = [...new Set([...a.sections.keys(), ...b.sections.keys()])];
    const compared = kinds.filter((kind) => isCompared(kind, a, b, options));
    if (!compared.length) {
      const message = `${left.origin} and ${right.origin} have no part in common.`;
      throw new RequorumError('input', message, 'Give two files that describe the same thing.');
    }
    for (const kind of kinds) {
      const [first, second] = [a.sections.get(kind), b.sections.get(kind)];
      if (!compared.includes(kind)) {
        if (first?.isStated || second?.isStated) notCompared.add(kind);
      } else if (first && second) {
        const found = compareSections(kind, [a, b], [first, second], compared, options);
        found.differences.forEach(add);
        for (const path of found.notCompared) notCompared.add(label + path);
      } else if (first?.isStated || second?.isStated) add(presence(kind, Boolean(first)));
    }
    for (const path of [...a.uncompared.keys(), ...b.uncompared.keys()]) {
      if (a.uncompared.get(path) !== b.uncompared.get(path)) notCompared.add(label + path);
    }
  }
  return { differences: [...differences.values()], notCompared: [...notCompared] };
}

function presence(path: string, onLeft: boolean): Difference {
  return { path, left: onLeft ? 'present' : 'absent', right: onLeft ? 'absent' : 'present' };
}

export function clusterResource({ resources, origin }: Configuration): Resource {
  const [resource, another] = resources.filter(({ kind, sections }) => {
    const section = sections.get('ClusterConfiguration');
    return kind.startsWith('KubeadmConfig') ? section?.isStated : section;
  });
  if (resource && !another) return resource;
  const message = `${origin} holds ${resource ? 'more than one' : 'no'} ClusterConfiguration.`;
  throw new RequorumError('input', message, 'Give a file that holds one, or compare the whole files.');
}

/** Lone objects are compared whatever they are called. Names matter only among several of a kind. */
function pairResources(left: Resource[], right: Resource[]): (Resource | undefined)[][] {
  if (left.length === 1 && right.length === 1) return [[left[0], right[0]]];
  const repeated = new Set<string>();
  for (const resources of [left, right]) {
    const seen = new Set<string>();
    for (const { kind } of resources) (seen.has(kind) ? repeated : seen).add(kind);
  }
  const keyOf = ({ kind, name }: Resource): string => (repeated.has(kind) ? `${kind}/${name}` : kind);
  const sides = [left, right].map((resources) => new Map(resources.map((resource) => [keyOf(resource), resource])));
  return [...new Set(sides.flatMap((side) => [...side.keys()]))].map((key) => sides.map((side) => side.get(key)));
}

/** Things of different kinds are compared in what both can hold. */
function isCompared(kind: SectionKind, a: Resource, b: Resource, { clusterWide }: CompareOptions): boolean {
  if (!clusterWide && a.kind === b.kind) return true;
  if (clusterWide && kind !== 'ClusterConfiguration') return false;
  return [a, b].every((resource) => {
    const section = resource.sections.get(kind);
    if (resource.kind === 'ConfigMap') return kind === 'ClusterConfiguration';
    // One machine's KubeadmConfig either starts the cluster or joins it.
    return resource.kind === 'KubeadmConfig' && kind.endsWith('Configuration') ? section?.isStated : section;
  });
}

function compareSections(
  kind: SectionKind,
  resources: [Resource, Resource],
  sections: [Section, Section],
  compared: SectionKind[],
  options: CompareOptions,
): Comparison {
  const mixed = resources[0].kind !== resources[1].kind;
  const side = (resource: Resource, section: Section): { fields: Fields; isOpen: (path: string) => boolean } => {
    const written = new Map(section.fields);
    const version = resource.sections.get('KubeadmControlPlane')?.fields.get('version');
    const bothHaveVersion = resources.every(({ sections }) => sections.has('KubeadmControlPlane'));
    if (version && !bothHaveVersion && kind === 'ClusterConfiguration') written.set('kubernetesVersion', version);
    const isClusterApi = resource.kind !== PLAIN_FILE && resource.kind !== 'ConfigMap';
    // A control plane's own replicas and version are its last word.
    const isFinal = resource.kind === 'KubeadmControlPlane' && kind === 'KubeadmControlPlane';
    const cluster = resource.sections.get('ClusterConfiguration')?.fields;
    // Only a whole kubeadm file is about one node.
    const isOneNode = resource.kind === PLAIN_FILE && compared.includes('InitConfiguration');
    const init = isOneNode ? resource.sections.get('InitConfiguration')?.fields : undefined;
    return {
      fields: withDefaults(kind, written, { cluster, init }),
      isOpen: (path) => mixed && isClusterApi && !isFinal && FILLED_LATER.test(path) && !written.has(path),
    };
  };
  const [a, b] = [side(resources[0], sections[0]), side(resources[1], sections[1])];
  const paths = [...new Set([...a.fields.keys(), ...b.fields.keys()])].sort();
  const [leftParents, rightParents] = [parentsIn(a.fields), parentsIn(b.fields)];
  const hasNodes = compared.includes('InitConfiguration') || compared.includes('JoinConfiguration');
  const found: Comparison = { differences: [], notCompared: [] };
  for (const path of paths) {
    const [left, right] = [a.fields.get(path), b.fields.get(path)];
    // A value may have come from another section, but this section's own path says more.
    const written =
      right?.written === `${sections[0].prefix}.${path}` ? right.written : (left?.written ?? right?.written);
    // Two defaults differ only because of a field that is reported itself. So does a mapping that is empty on one side.
    if (!written) continue;
    if ((left?.value === EMPTY && rightParents.has(path)) || (right?.value === EMPTY && leftParents.has(path)))
      continue;
    const isEqual = (hostNames: string[]): boolean => comparable(left, hostNames) === comparable(right, hostNames);
    const isOpen = a.isOpen(path) || b.isOpen(path);
    const isPerHost = kind === 'ClusterConfiguration' && PER_HOST.test(path);
    if (!isOpen && isEqual([])) continue;
    const isTimeout = kind === 'ClusterConfiguration' && path === CONTROL_PLANE_TIMEOUT;
    // The nodes have it too, in every version.
    if (isTimeout && hasNodes) continue;
    const isUnknown = isOpen || (left ?? right)?.isForeign || (isTimeout && !(left && right));
    if (isUnknown || (isPerHost && isEqual(options.hostNames ?? []))) found.notCompared.push(written);
    else
      found.differences.push({ path: written, left: describe(path, left, right), right: describe(path, right, left) });
  }
  return found;
}

/** The paths of the mappings and lists that hold these fields. */
function parentsIn(fields: Fields): Set<string> {
  const parents = new Set<string>();
  for (const path of fields.keys()) {
    for (const { index } of path.matchAll(/[.[]/g)) parents.add(path.slice(0, index));
  }
  return parents;
}

function comparable(field: Field | undefined, hostNames: string[]): string | undefined {
  return field && JSON.stringify(withoutHosts(field.value, hostNames));
}

function withoutHosts(value: Leaf, hostNames: string[]): Leaf {
  const isHost = (name: string): boolean => hostNames.some((host) => host.toLowerCase() === name.toLowerCase());
  if (Array.isArray(value)) return value.filter((name) => !isHost(name));
  if (typeof value !== 'string') return value;
  // A bracketed IPv6 address, or a name or an IPv4 address.
  return isHost(value)
    ? '\0'
    : value.replace(/(?<=\[)[\da-f:]+(?=\])|[\w.-]+/gi, (word) => (isHost(word) ? '\0' : word));
}

function describe(path: string, field: Field | undefined, other: Field | undefined): string {
  if (!field) return 'not set';
  const { value, written } = field;
  if (!isShowable(path, value)) return 'hidden';
  let text = value === EMPTY ? EMPTY : JSON.stringify(value);
  if (Array.isArray(value) && Array.isArray(other?.value)) {
    const theirs = new Set(other.value);
    const own = value.filter((item) => !theirs.has(item));
    if (own.length < value.length) text = own.length ? `also has ${JSON.stringify(own)}` : 'has no others';
  }
  return (text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text) + (written ? '' : ' (default)');
}
