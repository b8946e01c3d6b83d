import { RequorumError } from '../errors';
import { listOf } from '../words';
import type { SectionKind } from './defaults';
import { fieldsOf, type Fields } from './fields';
import { nameOf, uncomparedIn } from './uncompared';
import { shareControlPlaneTimeout } from './versions';
import { isMapping, mappingOf, parseDocuments, textOf, type Mapping, type Value } from './yaml';

/** One kubeadm document, wherever it was embedded, without defaults. */
export interface Section {
  /** The path to it in the file. */
  prefix: string;
  fields: Fields;
  /** False if the file says nothing about it, and so leaves it to the defaults. */
  isStated: boolean;
}

/** What belongs together: a file's kubeadm documents, the ConfigMap, or one Cluster API object. */
export interface Resource {
  kind: string;
  name: string;
  sections: Map<SectionKind, Section>;
  /** What else the object holds, as JSON by path. */
  uncompared: Map<string, string>;
}

/** It holds the file's secrets, so only its differences may leave the privileged side. */
export interface Configuration {
  origin: string;
  resources: Resource[];
  /** Documents that are no kubeadm configuration, as `Kind/name`. */
  skipped: string[];
  /** `apiServer.certSANs`, as written. */
  certSans: string[];
}

export const PLAIN_FILE = 'kubeadm file';

const KUBEADM = ['kubeadm.k8s.io/v1beta3', 'kubeadm.k8s.io/v1beta4'];
const clusterApi = (group: string): string[] => ['v1beta1', 'v1beta2'].map((v) => `${group}.cluster.x-k8s.io/${v}`);
const API_VERSIONS = new Map(
  Object.entries({
    ClusterConfiguration: KUBEADM,
    InitConfiguration: KUBEADM,
    JoinConfiguration: KUBEADM,
    ResetConfiguration: KUBEADM.slice(1),
    UpgradeConfiguration: KUBEADM.slice(1),
    KubeletConfiguration: ['kubelet.config.k8s.io/v1beta1'],
    KubeProxyConfiguration: ['kubeproxy.config.k8s.io/v1alpha1'],
    KubeadmControlPlane: clusterApi('controlplane'),
    KubeadmControlPlaneTemplate: clusterApi('controlplane'),
    KubeadmConfig: clusterApi('bootstrap'),
    KubeadmConfigTemplate: clusterApi('bootstrap'),
  }),
);

/** `kubeadm init` takes the defaults for whichever of these is missing. */
const INIT_SECTIONS = [
  'ClusterConfiguration',
  'InitConfiguration',
  'KubeletConfiguration',
  'KubeProxyConfiguration',
] as const;
const NAMESPACE = 'machineTemplate.infrastructureRef.namespace';

type Sources = Map<SectionKind, { prefix: string; document: Value | undefined }>;

/** A resource whose documents are located, but not yet read into fields. */
interface Found {
  kind: string;
  name: string;
  sources: Sources;
  object?: Mapping;
}

/** `origin` names the file in errors: "n1:/etc/kubernetes/kubeadm-config.yaml". */
export function parseConfiguration(text: string, origin: string): Configuration {
  const documents = documentsIn(text, origin);
  const found: Found[] = [];
  const isPlain = ({ kind }: Mapping): boolean =>
    API_VERSIONS.has(textOf(kind)) && textOf(kind).endsWith('Configuration');
  const plain = documents.filter(isPlain);
  const skipped: string[] = [];
  if (plain.length) found.push({ kind: PLAIN_FILE, name: '', sources: plainSources(plain, origin) });
  for (const object of documents.filter((document) => !isPlain(document))) {
    const [kind, name] = [textOf(object.kind), textOf(mappingOf(object.metadata).name)];
    const inner = `The ClusterConfiguration in ${origin}`;
    const stored = documentsIn(textOf(mappingOf(object.data).ClusterConfiguration), inner);
    const embedded = stored.filter(({ kind }) => kind === 'ClusterConfiguration');
    if (API_VERSIONS.has(kind)) {
      found.push({ kind, name, object, sources: clusterApiSources(kind, object, origin) });
    } else if (embedded.length) {
      found.push({ kind: 'ConfigMap', name, object, sources: plainSources(embedded, inner) });
      skipped.push(...stored.filter((document) => !embedded.includes(document)).map(nameOf));
    } else skipped.push(nameOf(object));
  }
  if (!found.length) {
    throw new RequorumError(
      'input',
      `${origin} holds no kubeadm configuration.`,
      'Give a kubeadm file, the kubeadm-config ConfigMap, or a KubeadmControlPlane, a KubeadmConfig or their templates.',
    );
  }
  if (new Set(found.map(({ kind, name }) => `${kind}/${name}`)).size < found.length) {
    throw new RequorumError('input', `${origin} holds two objects of the same kind and name.`, 'Keep one of them.');
  }
  const cluster = mappingOf(found[0]?.sources.get('ClusterConfiguration')?.document);
  return {
    origin,
    resources: found.map((one) => resourceOf(one, origin)),
    skipped,
    certSans: [mappingOf(cluster.apiServer).certSANs ?? []].flat().map(textOf),
  };
}

function documentsIn(text: string, origin: string): Mapping[] {
  const documents = parseDocuments(text, origin)
    .filter((document) => document !== null)
    .map(mappingOf)
    // kubectl wraps several objects in a list.
    .flatMap((top) =>
      textOf(top.kind).endsWith('List') && Array.isArray(top.items) ? top.items.map(mappingOf) : [top],
    );
  documents.forEach((document, index) => {
    const [kind, apiVersion] = [textOf(document.kind), textOf(document.apiVersion)];
    const supported = API_VERSIONS.get(kind);
    const refuse = (cause: string, advice: string): never => {
      throw new RequorumError('input', `${origin}, document ${index + 1}: ${cause}.`, advice);
    };
    // Passing over a document that was meant to count would call different files equal.
    if (!kind || !apiVersion) refuse('it lacks a kind or an apiVersion', 'Check that this is a kubeadm configuration.');
    if (supported && !supported.includes(apiVersion)) {
      const advice = `Requorum reads ${listOf(supported)}. "kubeadm config migrate" converts older kubeadm files.`;
      refuse(`${kind} has the apiVersion ${apiVersion}`, advice);
    }
    if (!supported && [...API_VERSIONS.keys()].some((known) => known.toLowerCase() === kind.toLowerCase())) {
      refuse(`the kind ${kind} is in the wrong letter case`, 'Correct its spelling.');
    }
    if (!supported && apiVersion.startsWith('kubeadm.k8s.io/')) {
      refuse(`kubeadm has no kind ${kind}`, 'Correct its spelling.');
    }
  });
  return documents;
}

function plainSources(documents: Mapping[], origin: string): Sources {
  const sources: Sources = new Map();
  for (const document of documents) {
    const kind = document.kind as SectionKind;
    if (sources.has(kind)) throw new RequorumError('input', `${origin} holds ${kind} twice.`, 'Keep one of them.');
    sources.set(kind, { prefix: kind, document });
  }
  if (sources.has('ClusterConfiguration') || sources.has('InitConfiguration')) {
    for (const kind of INIT_SECTIONS) sources.set(kind, sources.get(kind) ?? { prefix: kind, document: {} });
  }
  return sources;
}

function clusterApiSources(kind: string, object: Mapping, origin: string): Sources {
  const sources: Sources = new Map();
  const mapping = (value: Value | undefined): Mapping => {
    if (isMapping(value) || value === undefined || value === null) return mappingOf(value);
    const message = `${origin}: the spec of ${kind} has text or a list where a mapping belongs.`;
    throw new RequorumError('input', message, 'Check its indentation.');
  };
  const isTemplate = kind.endsWith('Template');
  let prefix = `${kind}.spec${isTemplate ? '.template.spec' : ''}`;
  let spec = mapping(isTemplate ? mapping(mapping(object.spec).template).spec : object.spec);
  const isControlPlane = kind.startsWith('KubeadmControlPlane');
  if (isControlPlane) {
    const { kubeadmConfigSpec, ...document } = spec;
    sources.set('KubeadmControlPlane', { prefix, document });
    [prefix, spec] = [`${prefix}.kubeadmConfigSpec`, mapping(kubeadmConfigSpec)];
  }
  const { clusterConfiguration, initConfiguration, joinConfiguration, ...document } = spec;
  sources.set('KubeadmConfig', { prefix, document });
  sources.set('ClusterConfiguration', {
    prefix: `${prefix}.clusterConfiguration`,
    document: mapping(clusterConfiguration),
  });
  sources.set('InitConfiguration', { prefix: `${prefix}.initConfiguration`, document: mapping(initConfiguration) });
  const join = mapping(joinConfiguration);
  sources.set('JoinConfiguration', {
    prefix: `${prefix}.joinConfiguration`,
    // The machines of a control plane always join as such.
    document: isControlPlane ? { ...join, controlPlane: join.controlPlane ?? {} } : join,
  });
  return sources;
}

function sectionsOf(sources: Sources, origin: string, object: Mapping): Map<SectionKind, Section> {
  const sections = new Map<SectionKind, Section>();
  for (const [sectionKind, { prefix, document }] of sources) {
    const { kind, apiVersion, ...content } = mappingOf(document);
    const fields = fieldsOf(content, prefix, origin, textOf(apiVersion));
    // Even an empty `controlPlane` makes the node one.
    if (sectionKind === 'JoinConfiguration' && isMapping(content.controlPlane)) {
      fields.set('controlPlane', { value: true, written: `${prefix}.controlPlane` });
    }
    sections.set(sectionKind, { prefix, fields, isStated: kind === prefix || fields.size > 0 });
  }
  const { apiVersion = object.apiVersion } = mappingOf(sources.get('ClusterConfiguration')?.document);
  shareControlPlaneTimeout(sections, textOf(apiVersion));
  return sections;
}

function resourceOf({ kind, name, sources, object = {} }: Found, origin: string): Resource {
  const sections = sectionsOf(sources, origin, object);
  const uncompared = uncomparedIn(object);
  // Cluster API fills in the object's own namespace, and allows no other.
  const controlPlane = sections.get('KubeadmControlPlane')?.fields;
  const namespace = controlPlane?.get(NAMESPACE);
  if (namespace?.written && namespace.value !== mappingOf(object.metadata).namespace) {
    uncompared.set(namespace.written, String(namespace.value));
  }
  controlPlane?.delete(NAMESPACE);
  return { kind, name, sections, uncompared };
}
