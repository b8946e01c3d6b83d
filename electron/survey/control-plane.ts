import { addressIn, isIpAddress, isLoopback } from '../../shared/addresses';
import { onHost, parseManifest } from '../../shared/formats/pod-manifest';
import { parseConfiguration, selectContext } from '../../shared/kubeadm';
import { clusterWideFacts } from '../../shared/kubeadm/cluster-wide';
import type { Mapping } from '../../shared/kubeadm/yaml';
import {
  ADMIN_KUBECONFIG,
  COMPONENTS,
  CONFIG_MAPS,
  KUBEADM_FILE,
  type CertificateFacts,
  type ConfigurationFacts,
  type ControlPlaneFacts,
  type StoredFacts,
} from '../../shared/model';
import { configuredEndpoint, portIn, toHolder, withPort } from '../../shared/queries/kubernetes/addresses';
import {
  CURL,
  Framing,
  lines,
  linesOf,
  onlyIf,
  printFile,
  redactedBy,
  run,
  sh,
  type Check,
  type Script,
} from '../host';
import {
  complaintIn,
  configMapPath,
  kubeFunction,
  locateServer,
  NODE_TABLE,
  parseNodeTable,
  type ServerLocation,
} from '../kubernetes/api';
import { isParked, manifestOf, podRuns } from '../kubernetes/static-pods';
import type { Shell } from '../ssh/types';
import { parseKeyDigests, PRINT_KEY_DIGESTS } from './kubernetes-pki';

/** An API server that has its etcd answers well within this, even on a host that is short of CPU. */
const ANSWER_SECONDS = 6;
const ANONYMOUS_BINDING =
  '/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings/kubeadm:bootstrap-signer-clusterinfo';

export const CONTROL_PLANE_SECTIONS = onlyIf(
  sh`[ -e ${manifestOf('kube-apiserver')} ] || ${isParked('kube-apiserver')}`,
  {
    admin: printFile(ADMIN_KUBECONFIG),
    kubeadmFile: printFile(KUBEADM_FILE),
    running: lines(COMPONENTS.map((name) => sh`! ${podRuns(name)} || echo ${name}`)),
    held: sh`! ${isParked('kube-apiserver')} || echo held`,
    keys: PRINT_KEY_DIGESTS,
  },
);

type Sections = Record<keyof typeof CONTROL_PLANE_SECTIONS | 'manifest', string>;
type Endpoint = ControlPlaneFacts['endpoint'];
type Answer = Pick<ControlPlaneFacts, 'complaint' | 'stored'>;

export async function readControlPlane(
  shell: Shell,
  seen: Sections,
  certificates: readonly CertificateFacts[],
  check: Check,
  hasQuorum: Promise<boolean>,
): Promise<ControlPlaneFacts> {
  const manifest = parseManifest(seen.manifest, manifestOf('kube-apiserver'));
  const { flags, image } = manifest;
  const fileFor = (flag: string): string | null => onHost(manifest, flags.get(flag) ?? '');
  const { url, certificatesDir } = locateServer(seen.manifest);
  const running = COMPONENTS.filter((name) => linesOf(seen.running).includes(name));
  const admin = await check('the admin kubeconfig', null, async () => selectContext(seen.admin, ADMIN_KUBECONFIG));

  const noQuorum: Answer = { complaint: 'etcd has no leader.', stored: null };
  const asking = running.includes('kube-apiserver')
    ? askServer(shell, { url, certificatesDir }, admin?.user ?? {}, flags.get('anonymous-auth') !== 'false')
    : Promise.resolve({ complaint: 'nothing listens.', stored: null });
  const answering = check<Answer>('the API server', { complaint: 'it could not be asked.', stored: null }, () =>
    Promise.race([asking, hasQuorum.then((has) => (has ? asking : noQuorum))]),
  );
  const [{ complaint, stored }, endpoint, configuration] = await Promise.all([
    answering,
    check('the endpoint', null, async () => {
      const server = await findEndpoint(admin?.server ?? '', answering, seen.kubeadmFile);
      return server ? probeEndpoint(shell, server, hasQuorum) : null;
    }),
    seen.kubeadmFile ? check(KUBEADM_FILE, null, async () => describe(seen.kubeadmFile, KUBEADM_FILE)) : null,
  ]);
  return {
    url,
    certificatesDir,
    running,
    complaint,
    endpoint,
    configuration,
    stored,
    held: seen.held !== '',
    lacksAdmin: admin === null,
    version: /:(v\d[^/:@]*)/.exec(image)?.[1] ?? null,
    servedNames: certificates.find(({ path }) => path.endsWith('/apiserver.crt'))?.names ?? [],
    keys: parseKeyDigests(seen.keys),
    etcdClientFiles: ['etcd-certfile', 'etcd-keyfile'].flatMap((flag) => fileFor(flag) ?? []),
  };
}

function describe(text: string, origin: string): ConfigurationFacts {
  const configuration = parseConfiguration(text, origin);
  return { certSans: configuration.certSans, fields: clusterWideFacts(configuration) };
}

/** Without a load balancer, Kubespray points admin.conf at the host itself. kubeadm's configuration then has the endpoint. */
async function findEndpoint(admin: string, answering: Promise<Answer>, file: string): Promise<string | null> {
  if (admin && !isLoopback(addressIn(admin).toLowerCase())) return admin;
  const stored = (await answering).stored?.holders.find(({ path }) => path === CONFIG_MAPS.kubeadm);
  return configuredEndpoint([...(stored?.lines ?? []), ...toHolder(KUBEADM_FILE, file).lines]);
}

/** Only the connection counts, so no credentials go to whatever has that address now. */
async function probeEndpoint(shell: Shell, server: string, hasQuorum: Promise<boolean>): Promise<Endpoint> {
  const [address, port] = [addressIn(server).toLowerCase(), portIn(server)];
  const connect = sh`${CURL} -g -m 1 -o /dev/null -w '%{time_connect}' http://${withPort(address, port)}/`;
  const connects = async (): Promise<boolean> => Number((await shell.exec(connect.text)).stdout.toString()) > 0;
  // In an outage, waiting out a dead endpoint would only delay the repair.
  const [answers, resolved] = await Promise.all([
    hasQuorum.then((has) => (has ? connects() : null)),
    isIpAddress(address) ? '' : run(shell, sh`timeout 2 getent ahosts ${address} | cut -d' ' -f1 | sort -u`),
  ]);
  return { address, port, resolvesTo: linesOf(resolved), answers };
}

async function askServer(shell: Shell, server: ServerLocation, user: Mapping, anonymous: boolean): Promise<Answer> {
  const names = Object.values(CONFIG_MAPS);
  const framing = new Framing();
  const get = (path: string, ...options: string[]): Script =>
    sh`kube ${path} -m ${ANSWER_SECONDS} ${options}; ${framing.end}`;
  // With expired or missing credentials, readiness can still be asked without any.
  const script = sh`
    ${kubeFunction(server, user)}
    ready=$(kube /readyz -m ${ANSWER_SECONDS} 2>&1)
    case $ready in *Unauthorized* | *alert*) ready=$(${CURL} -g -m ${ANSWER_SECONDS} --cacert ${server.certificatesDir}/ca.crt ${server.url}/readyz 2>&1) ;; esac
    printf %s "$ready"; ${framing.end}; [ "$ready" = ok ] || exit 0
    ${lines([get(NODE_TABLE.path, '-H', `Accept: ${NODE_TABLE.accept}`), get(ANONYMOUS_BINDING)])}
    ${lines(names.map((name) => get(configMapPath(name))))}`;
  const { stdout } = await shell.exec(script.text, { timeoutMs: 45_000 });
  const [ready = '', table = '', binding = '', ...maps] = framing.split(stdout).map(({ output }) => output.toString());
  if (ready !== 'ok') return { complaint: complaintIn(redactedBy(shell, ready)), stored: null };
  try {
    const data = names.map(
      (_, index) => (JSON.parse(maps[index] ?? '') as { data?: Record<string, string> }).data ?? {},
    );
    const cluster = data[names.indexOf(CONFIG_MAPS.kubeadm)]?.ClusterConfiguration;
    const stored: StoredFacts = {
      holders: names.map((name, index) => toHolder(name, Object.values(data[index] ?? {}).join('\n'))),
      configuration: cluster ? describe(cluster, CONFIG_MAPS.kubeadm) : null,
      anonymousAccess: anonymous && (JSON.parse(binding) as { kind: string }).kind === 'RoleBinding',
      nodes: parseNodeTable(JSON.parse(table)).map(({ ready, ...node }) => node),
    };
    return { complaint: null, stored };
  } catch {
    // The server is ready, but these credentials may not read it.
    return { complaint: null, stored: null };
  }
}
