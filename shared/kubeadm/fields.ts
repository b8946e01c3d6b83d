import { RequorumError } from '../errors';
import { memo } from '../memo';
import type { Field, Leaf } from '../model';
import { normalDuration } from './duration';
import { EMPTY, equalsAbsent, isEntry, traceOfEmpty } from './empty';
import { normalSan } from './san';
import { isForeign } from './versions';
import { isMapping, mappingOf, textOf, type Mapping, type Value } from './yaml';

/** Values by path, in one spelling for all API versions. What equals an absent field leaves no trace. */
export type Fields = Map<string, Field>;

const MAX_PATH_LENGTH = 1000;

const ARGUMENTS = /(^|\.)(extraArgs|kubeletExtraArgs)$/;
const SETS = /(^|\.)(\w*[cC]ertSANs|usages|groups|caCertHashes|ignorePreflightErrors|skipPhases|external\.endpoints)$/;
const TAINTS = /(^|\.)nodeRegistration\.taints$/;
/** Lists whose items are matched by a field, not by their place. */
const LIST_KEYS = new Map(Object.entries({ extraVolumes: 'name', extraEnvs: 'name', users: 'name', files: 'path' }));
const COMPONENTS = ['KubeletConfiguration', 'KubeProxyConfiguration'];
const DURATIONS =
  /(^timeouts\.\w+|\.ttl|Period|PeriodCriticalPods|Timeout|TTL|Frequency|Age|Interval|timeoutForControlPlane)$/;

/** From older API versions to newer ones. */
const RENAMES: [RegExp, string][] = [
  [/^discovery\.timeout$/, 'timeouts.discovery'],
  [/^rolloutStrategy/, 'rollout.strategy'],
  [/^rolloutBefore/, 'rollout.before'],
  [/^rolloutAfter/, 'rollout.after'],
  [/^(remediation|machineNaming)Strategy/, '$1'],
  [/^machineTemplate\.spec\.(deletion\.)?/, 'machineTemplate.'],
];

export function fieldsOf(document: Mapping, prefix: string, origin: string, apiVersion: string): Fields {
  const fields: Fields = new Map();
  const emit = (path: string, value: Leaf): void => {
    const [normalPath, normal] = normalize(path, value);
    if (equalsAbsent(path, normal, COMPONENTS.includes(prefix))) return;
    const field = { value: normal, written: `${prefix}.${path}` };
    // Under its usual path, it would pass for a field that it does not set, or hide one that is set by another name.
    if (isForeign(path, apiVersion)) fields.set(`foreign ${path}`, { ...field, isForeign: true });
    else fields.set(fields.has(normalPath) ? `second ${normalPath}` : normalPath, field);
  };
  const walk = (path: string, value: Value | undefined): void => {
    if (path.length > MAX_PATH_LENGTH) {
      const message = `${origin} has a field whose path is longer than ${MAX_PATH_LENGTH} characters.`;
      throw new RequorumError('input', message, 'Check that this is the right file.');
    }
    if (value === null || value === undefined) return isEntry(path) ? emit(path, EMPTY) : undefined;
    if (typeof value !== 'object') return emit(path, value);
    const before = fields.size;
    if (!Array.isArray(value) || ARGUMENTS.test(path)) {
      const entries = ARGUMENTS.test(path) ? argumentsOf(value) : Object.entries(value);
      for (const [key, item] of entries) walk(child(path, key), item);
    } else if (TAINTS.test(path) && value.every(isMapping)) {
      emit(path, setOf(value.map(taintText)));
    } else if (SETS.test(path) && value.every((item) => item === null || typeof item !== 'object')) {
      const names = value.map(textOf);
      if (names.length) emit(path, setOf(path === 'apiServer.certSANs' ? names.map(normalSan) : names));
    } else {
      const keys = keysOf(path, value);
      value.forEach((item, index) => walk(`${path}[${keys ? JSON.stringify(keys[index]) : index}]`, item));
    }
    const trace = fields.size === before && traceOfEmpty(path, Array.isArray(value));
    if (trace) emit(path, trace);
  };
  walk('', document);
  return fields;
}

function child(path: string, key: string): string {
  if (!/^[\w-]+$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

function setOf(items: string[]): string[] {
  return [...new Set(items)].sort();
}

function taintText({ key, value, effect }: Mapping): string {
  return `${textOf(key)}${textOf(value) && `=${textOf(value)}`}:${textOf(effect)}`;
}

function keysOf(path: string, items: Value[]): string[] | null {
  const field = LIST_KEYS.get(path.slice(path.lastIndexOf('.') + 1));
  const keys = items.map((item) => (field ? textOf(mappingOf(item)[field]) : ''));
  return keys.every(Boolean) && new Set(keys).size === keys.length ? keys : null;
}

/** v1beta3 has a mapping, and v1beta4 a list of names and values, in which a name may repeat. */
function argumentsOf(value: Value[] | Mapping): [string, Value][] {
  const asArgument = (item: Value | undefined): Value => (item && typeof item === 'object' ? item : textOf(item));
  if (!Array.isArray(value)) return Object.entries(value).map(([name, item]) => [name, asArgument(item)]);
  const byName = new Map<string, Value[]>();
  value.forEach((item, index) => {
    const { name, value: argument, ...others } = mappingOf(item);
    // An item of any other shape is compared whole, by its place.
    const regular = textOf(name) !== '' && Object.keys(others).length === 0;
    const key = regular ? textOf(name) : String(index);
    memo(byName, key, () => []).push(regular ? asArgument(argument) : { item });
  });
  return [...byName].map(([name, values]) => [name, values.length > 1 ? values : (values[0] ?? '')]);
}

function normalize(written: string, value: Leaf): [string, Leaf] {
  const path = RENAMES.reduce((renamed, [from, to]) => renamed.replace(from, to), written);
  // A set, like the `etcd.external.endpoints` that it is compared with.
  if (path === 'apiServer.extraArgs.etcd-servers') return [path, setOf(String(value).split(',')).join()];
  if (isEntry(path)) return [path, value];
  if (typeof value === 'number') {
    // Cluster API counts seconds or days where kubeadm has a duration.
    const [, stem = '', unit] = /^(.*)(Seconds|Days)$/.exec(path) ?? [];
    if (DURATIONS.test(stem)) return [stem, normalDuration(`${value * (unit === 'Days' ? 86_400 : 1)}s`)];
  }
  if (typeof value !== 'string') return [path, value];
  if (DURATIONS.test(path) && value) return [path, normalDuration(value)];
  if (path === 'kubernetesVersion' || path === 'version') return [path, value.replace(/^(?=\d)/, 'v')];
  if (path === 'nodeRegistration.name') return [path, value.toLowerCase()];
  if (path.endsWith('criSocket')) return [path, value.replace(/^(?=\/)/, 'unix://')];
  if (path === 'discovery.file.kubeConfigPath') return [path, value.replace(/^file:\/\/(?=\/)/, '')];
  if (path === 'machineTemplate.infrastructureRef.apiVersion') {
    return ['machineTemplate.infrastructureRef.apiGroup', value.replace(/\/.*/, '')];
  }
  return [path, value];
}
