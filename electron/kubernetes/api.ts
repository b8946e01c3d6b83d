import { RequorumError } from '../../shared/errors';
import { onHost, parseManifest } from '../../shared/formats/pod-manifest';
import { textOf, type Mapping } from '../../shared/kubeadm/yaml';
import { KUBERNETES_FOLDER, type ApiServer, type ClusterNode } from '../../shared/model';
import { folderOf } from '../../shared/paths';
import { withPort } from '../../shared/queries/kubernetes/addresses';
import { CURL, lines, run, sh, type Hosts, type Script } from '../host';
import { loadKubeconfig } from './kubeconfig';
import { manifestOf } from './static-pods';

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

/** Where an API server is reached, and where its CA is. */
export type ServerLocation = Pick<ApiServer, 'url' | 'certificatesDir'>;

/**
 * Defines the shell function `kube PATH [CURL OPTIONS]`. Hosts need not have kubectl, and curl starts far faster.
 * Credentials reach curl through descriptors, and only a server that this host's own CA vouches for.
 */
export function kubeFunction({ url, certificatesDir }: ServerLocation, user: Mapping): Script {
  const decoded = (field: string): string => Buffer.from(textOf(user[field]), 'base64').toString();
  const [certificate, key] = [decoded('client-certificate-data'), decoded('client-key-data')];
  const token = textOf(user.token);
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

/** Calls of that function, as plans show them. A body travels on standard input. */
export const requests = {
  get: (path: string, accept?: string): Script =>
    accept ? sh`kube ${path} -X GET -H ${`Accept: ${accept}`}` : sh`kube ${path} -X GET`,
  create: (collection: string): Script =>
    sh`kube ${collection} -X POST -H 'Content-Type: application/json' --data-binary @-`,
  patch: (path: string): Script =>
    sh`kube ${path} -X PATCH -H 'Content-Type: application/merge-patch+json' --data-binary @-`,
  delete: (path: string): Script => sh`kube ${path} -X DELETE`,
  nodes: (): Script => requests.get(NODE_TABLE.path, NODE_TABLE.accept),
};

export function configMapPath(name: string): string {
  return `/api/v1/namespaces/${name.replace('/', '/configmaps/')}`;
}

interface Caller extends Hosts {
  ran(host: string, script: Script): void;
}

/** One API server, asked from its own host. Each request enters the journal once, without its body or its answer. */
export class Api {
  private readonly recorded = new Set<string>();

  private constructor(
    readonly server: ApiServer,
    private readonly scope: Caller,
    private readonly preamble: Script,
  ) {}

  static async open(server: ApiServer, scope: Caller): Promise<Api> {
    const { user } = await loadKubeconfig(server.kubeconfig, server.context ?? undefined, scope);
    return new Api(server, scope, kubeFunction(server, user));
  }

  /** Resolves to null if there is no such object. */
  async get<Found>(path: string, accept?: string): Promise<Found | null> {
    const reply = await this.send(requests.get(path, accept));
    return reply === null ? null : (JSON.parse(reply) as Found);
  }

  async nodes(): Promise<ReturnType<typeof parseNodeTable>> {
    const reply = (await this.send(requests.nodes())) ?? this.lacks('list of Nodes');
    return parseNodeTable(JSON.parse(reply) as Table);
  }

  /** The text under one key of a ConfigMap, which must be there. */
  async stored(name: string, key: string): Promise<string> {
    const text = (await this.get<ConfigMap>(configMapPath(name)))?.data?.[key];
    if (text) return text;
    const advice = 'Upload it again with "kubeadm init phase".';
    throw new RequorumError('failed', `The ConfigMap ${name} has no ${key}.`, advice);
  }

  async create(collection: string, object: object): Promise<void> {
    if ((await this.send(requests.create(collection), object)) === null) this.lacks(collection);
  }

  /** A `resourceVersion` in the patch makes it fail if the object has changed since it was read. */
  async patch(path: string, patch: object): Promise<void> {
    await this.send(requests.patch(path), patch);
  }

  /** Resolves to false if it was absent already. */
  async delete(path: string): Promise<boolean> {
    return (await this.send(requests.delete(path))) !== null;
  }

  /** Throws with the failing checks unless the server is ready. */
  async checkReady(seconds = REQUEST_SECONDS): Promise<true> {
    if ((await this.send(requests.get('/readyz'), undefined, seconds)) === null) this.lacks('readiness check');
    return true;
  }

  private lacks(what: string): never {
    throw new RequorumError('failed', `The API server on ${this.server.host} has no ${what}.`);
  }

  private async send(request: Script, body?: object, seconds = REQUEST_SECONDS): Promise<string | null> {
    const { scope, server, recorded } = this;
    const call = sh`${request} -m ${seconds} -w '\\n%{http_code}'`;
    if (!recorded.has(call.text)) scope.ran(server.host, call);
    recorded.add(call.text);
    const stdin = body && JSON.stringify(body);
    const output = await run(scope.shell(server.host), lines([this.preamble, call]), { stdin });
    const [reply, status] = [output.slice(0, -4), Number(output.slice(-3))];
    if (status < 300) return reply;
    if (status === 404) return null;
    throw new RequorumError('failed', `The API server on ${server.host} answered ${status}: ${complaintIn(reply)}`);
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

/** By its manifest. */
export function locateServer(text: string): ServerLocation {
  const manifest = parseManifest(text, manifestOf('kube-apiserver'));
  const { flags } = manifest;
  const certificate = onHost(manifest, flags.get('tls-cert-file') ?? '');
  return {
    url: `https://${withPort(flags.get('advertise-address') ?? '127.0.0.1', flags.get('secure-port') ?? '6443')}`,
    certificatesDir: folderOf(certificate ?? `${KUBERNETES_FOLDER}/pki/apiserver.crt`),
  };
}
