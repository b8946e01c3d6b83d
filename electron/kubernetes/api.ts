import { RequorumError } from '../../shared/errors';
import { textOf, type Mapping } from '../../shared/kubeadm/yaml';
import type { ApiServer, ClusterNode } from '../../shared/model/kubernetes';
import { CURL } from '../etcd/gateway';
import { loadKubeconfig } from './kubeconfig';
import type { Hosts } from '../place';
import { run, sh, type Script } from '../ssh/script';
import type { Shell } from '../ssh/types';

const REQUEST_SECONDS = 15;

/** An Accept header that asks for a part of the objects. */
export const answerAs = (kind: 'Table' | 'PartialObjectMetadata' | 'PartialObjectMetadataList'): string =>
  `application/json;as=${kind};g=meta.k8s.io;v=v1`;

export interface KubeObject {
  metadata: { name: string; namespace?: string; creationTimestamp: string; resourceVersion: string };
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

/**
 * Defines the shell function `kube PATH [CURL OPTIONS]`. Hosts need not have kubectl, and curl starts far faster.
 * Credentials reach curl through descriptors, and only a server that this host's own authority vouches for.
 */
export function kubeFunction(
  { url, certificatesDir }: Pick<ApiServer, 'url' | 'certificatesDir'>,
  user: Mapping,
): Script {
  const decoded = (field: string): string => Buffer.from(textOf(user[field]), 'base64').toString();
  const [certificate, key, token] = [
    decoded('client-certificate-data'),
    decoded('client-key-data'),
    textOf(user.token),
  ];
  const options = token ? `header = ${JSON.stringify(`Authorization: Bearer ${token}`)}` : '';
  const pair = certificate && key ? ['--cert', '/dev/fd/4', '--key', '/dev/fd/5'] : [];
  return sh`
    options=${options}; certificate=${certificate}; key=${key}
    kube() {
      path=$1; shift
      ${CURL} -g --cacert ${certificatesDir}/ca.crt -K /dev/fd/3 ${pair} "$@" ${url}"$path" 3<<END 4<<END 5<<END
    $options
    END
    $certificate
    END
    $key
    END
    }`;
}

/** A request as a plan shows it: the kubectl command that does the same. */
export function shown({ kubeconfig, context }: ApiServer, words: Script): Script {
  return sh`kubectl --kubeconfig ${kubeconfig.path} ${context ? sh`--context ${context} ${words}` : words}`;
}

export function configMapPath(name: string): string {
  return `/api/v1/namespaces/${name.replace('/', '/configmaps/')}`;
}

/** One API server, asked from its own host. Nothing here enters the journal. */
export class Api {
  private constructor(
    readonly server: ApiServer,
    private readonly shell: Shell,
    private readonly preamble: Script,
  ) {}

  static async open(server: ApiServer, hosts: Hosts): Promise<Api> {
    const { user } = await loadKubeconfig(server.kubeconfig, server.context ?? undefined, hosts);
    return new Api(server, hosts.shell(server.host), kubeFunction(server, user));
  }

  /** Resolves to null if there is no such object. */
  async get<Found>(path: string, accept = 'application/json'): Promise<Found | null> {
    const reply = await this.send('GET', path, [`Accept: ${accept}`]);
    return reply === null ? null : (JSON.parse(reply) as Found);
  }

  async nodes(): Promise<ReturnType<typeof parseNodeTable>> {
    const table = await this.get<Table>(NODE_TABLE.path, NODE_TABLE.accept);
    return table ? parseNodeTable(table) : [];
  }

  /** The text under one key of a ConfigMap, which must be there. */
  async stored(name: string, key: string): Promise<string> {
    const text = (await this.get<ConfigMap>(configMapPath(name)))?.data?.[key];
    if (text) return text;
    throw new RequorumError(
      'failed',
      `The ConfigMap ${name} has no ${key}.`,
      'Upload it again with "kubeadm init phase".',
    );
  }

  async create(collection: string, object: object): Promise<void> {
    const reply = await this.send('POST', collection, ['Content-Type: application/json'], object);
    if (reply === null)
      throw new RequorumError('failed', `The API server on ${this.server.host} has no ${collection}.`);
  }

  /** A `resourceVersion` in the patch makes it fail if the object has changed since it was read. */
  async patch(path: string, patch: object): Promise<void> {
    await this.send('PATCH', path, ['Content-Type: application/merge-patch+json'], patch);
  }

  /** Resolves to false if it was absent already. */
  async delete(path: string): Promise<boolean> {
    return (await this.send('DELETE', path, [])) !== null;
  }

  /** Throws with the failing checks unless the server is ready. */
  async checkReady(seconds = REQUEST_SECONDS): Promise<true> {
    await this.send('GET', '/readyz', [], undefined, seconds);
    return true;
  }

  private async send(
    method: string,
    path: string,
    headers: string[],
    body?: object,
    seconds = REQUEST_SECONDS,
  ): Promise<string | null> {
    const options = [...headers.flatMap((header) => ['-H', header]), ...(body ? ['--data-binary', '@-'] : [])];
    const script = sh`
      ${this.preamble}
      kube ${path} -m ${seconds} -X ${method} ${options} -w '\\n%{http_code}'`;
    const output = await run(this.shell, script, { stdin: body && JSON.stringify(body) });
    const [reply, status] = [output.slice(0, -4), Number(output.slice(-3))];
    if (status < 300) return reply;
    if (status === 404) return null;
    throw new RequorumError(
      'failed',
      `The API server on ${this.server.host} answered ${status}: ${complaintIn(reply)}`,
    );
  }
}

/** The gist of a refusal, or of a failed readiness check. */
export function complaintIn(reply: string): string {
  const message = /"message": ?"((?:[^"\\]|\\.)*)"/.exec(reply)?.[1];
  const failing = reply.match(/(?<=\[-\])\S+/g)?.join(', ');
  return (failing ? `these checks fail: ${failing}` : (message ?? reply.trim())).slice(0, 300);
}

/** Whole Nodes are large. As a table, thousands fit in one answer. */
export const NODE_TABLE = { path: '/api/v1/nodes?includeObject=None', accept: answerAs('Table') };

interface Table {
  columnDefinitions: { name: string }[];
  rows: { cells: unknown[] }[] | null;
}

export function parseNodeTable({ columnDefinitions, rows }: Table): (ClusterNode & { ready: boolean })[] {
  const columns = columnDefinitions.map(({ name }) => name);
  return (rows ?? []).map(({ cells }) => {
    const cell = (column: string): string => String(cells[columns.indexOf(column)]);
    return {
      name: cell('Name'),
      address: cell('Internal-IP'),
      isControlPlane: /\b(control-plane|master)\b/.test(cell('Roles')),
      ready: cell('Status').split(',')[0] === 'Ready',
    };
  });
}
