import { RequorumError } from '../errors';
import { listOf } from '../words';
import { isMapping, mappingOf, parseDocuments, textOf, type Mapping, type Value } from './yaml';

/** One context of a kubeconfig. `cluster` and `user` are as written, so they hold secrets. */
interface KubeContext {
  name: string;
  server: string;
  cluster: Mapping;
  user: Mapping;
}

/** The named context, or else the current one. It never falls back on another, which may be another cluster. */
export function selectContext(text: string, origin: string, wanted?: string): KubeContext {
  const refuse = (cause: string, advice: string): never => {
    throw new RequorumError('input', `${origin} ${cause}.`, advice);
  };
  const documents = parseDocuments(text, origin).filter((document) => document !== null);
  const [config] = documents;
  if (documents.length > 1) return refuse('holds several documents', 'Give a file with one kubeconfig.');
  if (!isMapping(config) || !Array.isArray(config.clusters) || !config.clusters.length) {
    return refuse('is not a kubeconfig: it defines no cluster', 'Give a file such as /etc/kubernetes/admin.conf.');
  }
  const entries = (list: Value | undefined): Mapping[] => (Array.isArray(list) ? list.map(mappingOf) : []);
  const find = (kind: 'context' | 'cluster' | 'user', name: string, advice: string): Mapping => {
    const [entry, another] = entries(config[`${kind}s`]).filter((entry) => textOf(entry.name) === name);
    if (another) refuse(`defines the ${kind} "${name}" twice`, 'Remove one of the two.');
    return entry ? mappingOf(entry[kind]) : refuse(`has no ${kind} named "${name}"`, advice);
  };

  const names = entries(config.contexts).map(({ name }) => `"${textOf(name)}"`);
  const choose = names.length ? `Choose with --context. It has ${listOf(names)}.` : 'Add a context to it.';
  const name = wanted || textOf(config['current-context']) || refuse('has no current context', choose);
  const context = find('context', name, choose);
  const repair = `Correct the context "${name}", or choose another with --context.`;
  const cluster = find('cluster', textOf(context.cluster), repair);
  const server = textOf(cluster.server) || refuse(`gives no server for the context "${name}"`, repair);
  return { name, server, cluster, user: find('user', textOf(context.user), repair) };
}
