import { RequorumError } from '../errors';
import { listOf } from '../words';
import type { PartKind } from './defaults';
import { fieldsOf, type Fields } from './fields';
import { isMapping, mappingOf, parseDocuments, textOf, type Mapping, type Value } from './yaml';

/** One kubeadm document, wherever it was embedded, without defaults. */
export interface Part {
  /** The path to it in the file. */
  prefix: string;
  fields: Fields;
}

/** What belongs together: a file's kubeadm documents, the ConfigMap, or one Cluster API object. */
export interface Unit {
  kind: string;
  name: string;
  parts: Map<PartKind, Part>;
}

/** It holds the file's secrets, so only its differences may leave the privileged side. */
export interface Configuration {
  origin: string;
  units: Unit[];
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

type Sources = Map<PartKind, { prefix: string; document: Value | undefined }>;

/** `origin` names the file in errors: "n1:/etc/kubernetes/kubeadm-config.yaml". */
export function parseConfiguration(text: string, origin: string): Configuration {
  const documents = documentsIn(text, origin);
  const found: { kind: string; name: string; sources: Sources }[] = [];
  const plain = documents.filter(
    ({ kind }) => API_VERSIONS.has(textOf(kind)) && textOf(kind).endsWith('Configuration'),
  );
  if (plain.length) found.push({ kind: PLAIN_FILE, name: '', sources: plainSources(plain, origin) });
  for (const document of documents) {
    const [kind, name] = [textOf(document.kind), textOf(mappingOf(document.metadata).name)];
    const stored = textOf(mappingOf(document.data).ClusterConfiguration);
    if (stored) {
      const inner = `The ClusterConfiguration in ${origin}`;
      const embedded = documentsIn(stored, inner).filter(({ kind }) => kind === 'ClusterConfiguration');
      if (embedded.length) found.push({ kind: 'ConfigMap', name, sources: plainSources(embedded, inner) });
    } else if (API_VERSIONS.has(kind) && kind.startsWith('Kubeadm')) {
      found.push({ kind, name, sources: clusterApiSources(kind, document) });
    }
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
    units: found.map(({ kind, name, sources }) => ({ kind, name, parts: partsOf(kind, sources, origin) })),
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
    const kind = document.kind as PartKind;
    if (sources.has(kind)) throw new RequorumError('input', `${origin} holds ${kind} twice.`, 'Keep one of them.');
    sources.set(kind, { prefix: kind, document });
  }
  // `kubeadm init` takes the defaults for whichever of the two is missing.
  const pair = ['ClusterConfiguration', 'InitConfiguration'] as const;
  if (pair.some((kind) => sources.has(kind))) {
    for (const kind of pair) sources.set(kind, sources.get(kind) ?? { prefix: kind, document: {} });
  }
  return sources;
}

function clusterApiSources(kind: string, object: Mapping): Sources {
  const sources: Sources = new Map();
  const isTemplate = kind.endsWith('Template');
  let prefix = `${kind}.spec${isTemplate ? '.template.spec' : ''}`;
  let spec = mappingOf(isTemplate ? mappingOf(mappingOf(object.spec).template).spec : object.spec);
  const isControlPlane = kind.startsWith('KubeadmControlPlane');
  if (isControlPlane) {
    const { kubeadmConfigSpec, ...document } = spec;
    sources.set('KubeadmControlPlane', { prefix, document });
    [prefix, spec] = [`${prefix}.kubeadmConfigSpec`, mappingOf(kubeadmConfigSpec)];
  }
  const { clusterConfiguration, initConfiguration, joinConfiguration, ...document } = spec;
  sources.set('KubeadmConfig', { prefix, document });
  sources.set('ClusterConfiguration', { prefix: `${prefix}.clusterConfiguration`, document: clusterConfiguration });
  sources.set('InitConfiguration', { prefix: `${prefix}.initConfiguration`, document: initConfiguration });
  const join = mappingOf(joinConfiguration);
  sources.set('JoinConfiguration', {
    prefix: `${prefix}.joinConfiguration`,
    // The machines of a control plane always join as such.
    document: isControlPlane ? { ...join, controlPlane: join.controlPlane ?? {} } : join,
  });
  return sources;
}

function partsOf(unitKind: string, sources: Sources, origin: string): Map<PartKind, Part> {
  const parts = new Map<PartKind, Part>();
  for (const [partKind, { prefix, document }] of sources) {
    const { kind, apiVersion, ...content } = mappingOf(document);
    const fields = fieldsOf(content, prefix, origin);
    // Even an empty `controlPlane` makes the node one.
    if (partKind === 'JoinConfiguration' && isMapping(content.controlPlane)) {
      fields.set('controlPlane', { value: true, written: `${prefix}.controlPlane` });
    }
    // Cluster API fills in the object's own namespace, and allows no other.
    if (unitKind === 'KubeadmControlPlane') fields.delete('machineTemplate.infrastructureRef.namespace');
    parts.set(partKind, { prefix, fields });
  }
  moveControlPlaneTimeout(parts);
  return parts;
}

/** v1beta4 moved it from the cluster to each node. */
function moveControlPlaneTimeout(parts: Map<PartKind, Part>): void {
  const cluster = parts.get('ClusterConfiguration')?.fields;
  const timeout = cluster?.get('apiServer.timeoutForControlPlane');
  if (!timeout) return;
  cluster?.delete('apiServer.timeoutForControlPlane');
  for (const kind of ['InitConfiguration', 'JoinConfiguration'] as const) {
    parts.get(kind)?.fields.set('timeouts.controlPlaneComponentHealthCheck', timeout);
  }
}
