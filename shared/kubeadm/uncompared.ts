/** What a Kubernetes object holds beside its kubeadm configuration. */
import { mappingOf, textOf, type Mapping, type Value } from './yaml';

export function nameOf({ kind, metadata }: Mapping): string {
  const name = textOf(mappingOf(metadata).name);
  return name ? `${textOf(kind)}/${name}` : textOf(kind);
}

/** As JSON, by path. The rest of the metadata says which object it is, and nothing about a cluster. */
export function uncomparedIn(object: Mapping): Map<string, string> {
  const { kind, apiVersion, metadata, spec, data, ...rest } = object;
  const { labels, annotations } = mappingOf(metadata);
  const { ClusterConfiguration, ...otherData } = mappingOf(data);
  const { template, ...besideTemplate } = mappingOf(spec);
  const { spec: inner, ...inTemplate } = mappingOf(template);
  const groups: Record<string, Mapping> = {
    '': ClusterConfiguration ? { ...rest, spec } : rest,
    'metadata.': { labels, annotations },
    'data.': otherData,
    ...(textOf(kind).endsWith('Template') && { 'spec.': besideTemplate, 'spec.template.': inTemplate }),
  };
  const entries = Object.entries(groups).flatMap(([path, group]) =>
    Object.entries(group).map(([key, value]): [string, Value | undefined] => [`${textOf(kind)}.${path}${key}`, value]),
  );
  return new Map(entries.flatMap(([path, value]) => (value === undefined ? [] : [[path, JSON.stringify(value)]])));
}
