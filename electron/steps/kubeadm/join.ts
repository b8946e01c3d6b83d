import { RequorumError, toProblem } from '../../../shared/errors';
import { isValidSan, parseConfiguration } from '../../../shared/kubeadm';
import { mappingOf, parseDocuments, textOf, type Mapping } from '../../../shared/kubeadm/yaml';
import {
  ADMIN_KUBECONFIG,
  CONFIG_MAPS,
  DISCOVERY_FILE,
  MANIFESTS,
  type ApiServer,
  type Joiner,
} from '../../../shared/model';
import { portIn, withPort } from '../../../shared/queries/kubernetes/addresses';
import { listOf } from '../../../shared/words';
import { probePeers } from '../../etcd/peers';
import { lines, makeFolder, remarked, sh, succeeds } from '../../host';
import { Api } from '../../kubernetes/api';
import { gatewayOf } from '../etcd/member';
import { FileKeeper } from '../file-keeper';
import { copyFiles } from '../files';
import { DELETE_NODE } from '../kubernetes/nodes';
import { awaitReady } from '../kubernetes/pods';
import { retry, type Executor, type Scope } from '../work';
import { LINK_PKI, listDonorFiles, PATCHES, type DonorFiles } from './donor-files';
import { CREATE_TOKEN, createToken, revocation, revokeToken } from './token';
import { clearHost, joinFolder, unjoin } from './unjoin';

/** In memory, and only while kubeadm runs: it holds the token. */
const JOIN_FILE = '/run/requorum/join.yaml';
const JOIN_SECONDS = 600;
/** The cluster runs on this etcd already, and its data directory is often a mount point with lost+found in it. */
const MOOT_CHECKS = 'ExternalEtcdVersion,DirAvailable--var-lib-etcd';

/** kubeadm logs each try at promoting the learner, and ends an error with a hint that hides it. */
const NOISE = '^(\\{"level":"warn"|To see the stack trace)';

const VALIDATE = sh`kubeadm config validate --config ${JOIN_FILE}`;
const JOIN = sh`timeout ${JOIN_SECONDS} kubeadm join --config ${JOIN_FILE} --ignore-preflight-errors ${MOOT_CHECKS}`;

export const joinControlPlane: Executor<'join-control-plane'> = ({ api: server, joiner }, scope) => {
  const { host, address, etcd } = joiner;
  const marker = `${joinFolder(scope)}/joined`;
  const script = sh`
    trap 'rm -f ${JOIN_FILE}' EXIT
    (umask 077; cat >${JOIN_FILE}); ${makeFolder(joinFolder(scope))}
    exec 3>&1; ${VALIDATE}
    systemctl -q enable kubelet
    { ${JOIN} 2>&1 >&3 && : >${marker}; } | grep -vE ${NOISE} >&2 || true
    [ -e ${marker} ]; sync`;

  const join = async (api: Api, cluster: Mapping, donorFiles: DonorFiles): Promise<void> => {
    // The files pass through memory only.
    await copyFiles({ kind: 'copy-files', from: server.host, to: host, paths: donorFiles.paths }, scope).apply();
    await scope.run(host, lines([sh`link=${donorFiles.pkiLink}`, LINK_PKI]));
    const token = await createToken(scope, api, host);
    const stdin = JSON.stringify(joinConfiguration(cluster, server, joiner, donorFiles, token));
    scope.progress(`kubeadm to join ${host}`, null);
    await scope.run(host, script, { stdin, timeoutMs: (JOIN_SECONDS + 60) * 1000 });
  };

  return {
    commands: [
      clearHost(scope, server, joiner),
      remarked(`If an earlier join left a Node, on ${server.host}`, DELETE_NODE),
      LINK_PKI,
      remarked(`On ${server.host}, for a join token`, CREATE_TOKEN),
      script,
      remarked(`On ${server.host}`, revocation(host)),
    ],
    diffs: [
      ...(etcd ? [{ path: "etcd's member list", lines: [`-(${host}, if an earlier join left it there)`] }] : []),
      // The files are listed only during the run, when the donor's manifests are read.
      {
        path: `${server.certificatesDir}, and what the manifests mount or name`,
        lines: [`+(the shared files of ${server.host})`],
      },
    ],
    async apply() {
      const api = await Api.open(server, scope);
      await revokeToken(scope, api, host);
      if (!(await succeeds(scope.shell(host), sh`[ -e ${marker} ]`))) {
        const cluster = await readCluster(scope, api);
        const external = mappingOf(mappingOf(cluster.etcd).external);
        const named = ['caFile', 'certFile', 'keyFile'].map((field) => textOf(external[field])).filter(Boolean);
        const donorFiles = await listDonorFiles(scope, server, named, etcd !== null);
        await unjoin(scope, api, joiner);
        if (etcd) await requireWholeEtcd(scope, etcd);
        try {
          await join(api, cluster, donorFiles);
        } catch (error) {
          await unjoin(scope, api, joiner).catch((second) =>
            scope.info(`The clean-up failed too. ${toProblem(second).message}`),
          );
          throw error;
        } finally {
          await revokeToken(scope, api, host);
        }
        noteOtherPods(scope, server.host, host, donorFiles);
      }
      const url = `https://${withPort(address, portIn(server.url))}`;
      const own = { ...server, host, url, kubeconfig: { host, path: ADMIN_KUBECONFIG }, context: null };
      await awaitReady(scope, await Api.open(own, scope));
    },
    async undo() {
      const api = await Api.open(server, scope);
      await revokeToken(scope, api, host);
      await unjoin(scope, api, joiner);
      await new FileKeeper(scope, host).undo();
    },
  };
};

/** The configuration that the join will use. It may not have been readable when the plan was made. */
async function readCluster(scope: Scope, api: Api): Promise<Mapping> {
  const text = await scope.waitFor("kubeadm's configuration", () =>
    api.stored(CONFIG_MAPS.kubeadm, 'ClusterConfiguration'),
  );
  const bad = parseConfiguration(text, CONFIG_MAPS.kubeadm).certSans.filter((name) => !isValidSan(name));
  if (bad.length > 0) {
    const message = `kubeadm would reject ${listOf(bad.map((name) => JSON.stringify(name)))} in apiServer.certSANs.`;
    const advice = 'Make a new plan with the same replacement. It offers a corrected list.';
    throw new RequorumError('failed', message, advice);
  }
  return mappingOf(parseDocuments(text, CONFIG_MAPS.kubeadm)[0]);
}

/** kubeadm would find this out too, but only after two minutes, and with the keys on the host. */
async function requireWholeEtcd(scope: Scope, { via }: NonNullable<Joiner['etcd']>): Promise<void> {
  const attempt = async (): Promise<void> => {
    const { members, memberId } = await gatewayOf(scope, via).membership();
    const urls = members.flatMap(({ id, peerUrls }) => (id === memberId ? [] : peerUrls));
    const silent = (await probePeers(scope.shell(via.host), via, urls)).find(({ answer }) => answer !== 'answers');
    if (silent) throw new Error(`${silent.url} does not answer.`);
    const learner = members.find(({ isLearner }) => isLearner);
    if (learner) throw new Error(`${learner.peerUrls[0]} is a learner.`);
  };
  await retry(scope, 'every etcd member to vote and answer', attempt, 20_000);
}

function joinConfiguration(
  cluster: Mapping,
  server: ApiServer,
  joiner: Joiner,
  donorFiles: DonorFiles,
  token: string,
): object {
  const apiVersion = textOf(cluster.apiVersion);
  const { address } = joiner;
  const nodeIp = apiVersion.endsWith('v1beta3') ? { 'node-ip': address } : [{ name: 'node-ip', value: address }];
  return {
    apiVersion,
    kind: 'JoinConfiguration',
    caCertPath: `${server.certificatesDir}/ca.crt`,
    discovery: { file: { kubeConfigPath: DISCOVERY_FILE }, tlsBootstrapToken: token },
    controlPlane: { localAPIEndpoint: { advertiseAddress: address, bindPort: Number(portIn(server.url)) } },
    nodeRegistration: {
      name: joiner.nodeName,
      ...(joiner.runsWorkloads && { taints: [] }),
      ...(donorFiles.pinsNodeIp && { kubeletExtraArgs: nodeIp }),
    },
    ...(donorFiles.paths.some((path) => path.startsWith(`${PATCHES}/`)) && { patches: { directory: PATCHES } }),
  };
}

function noteOtherPods(scope: Scope, donor: string, host: string, { otherManifests }: DonorFiles): void {
  if (otherManifests.length === 0) return;
  const text = `${donor} also has ${listOf(otherManifests)} in ${MANIFESTS}, which kubeadm does not make. Add what ${host} needs.`;
  scope.followUp(host, text);
}
