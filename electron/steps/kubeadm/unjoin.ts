import { refusal } from '../../../shared/errors';
import {
  COMPONENTS,
  dataPaths,
  KUBERNETES_FOLDER,
  peerUrls,
  shareUrl,
  type ApiServer,
  type Instance,
  type Joiner,
} from '../../../shared/model';
import { factsOf } from '../../../shared/queries/etcd';
import { quorumGuard } from '../../../shared/queries/quorum';
import { readIdentity } from '../../etcd/disk';
import { makeFolder, MOVE, sh, type Script } from '../../host';
import type { Api } from '../../kubernetes/api';
import { endPods, HELD, manifestOf } from '../../kubernetes/static-pods';
import { gatewayOf } from '../etcd/member';
import { removeMember } from '../etcd/membership';
import { enforce } from '../guards';
import { removeNode } from '../kubernetes/nodes';
import { LONG, type Scope } from '../work';

const JOIN_KUBECONFIGS = ['admin', 'super-admin', 'kubelet', 'bootstrap-kubelet', 'controller-manager', 'scheduler'];
const KUBELET_STATE = ['config.yaml', 'instance-config.yaml', 'kubeadm-flags.env', 'pki'];

export const joinFolder = ({ plan }: Scope): string => `${plan.asideFolder}/join`;

/** Sets aside what a join leaves on its host, and prints where. */
export function clearHost(scope: Scope, { certificatesDir }: ApiServer, joiner: Joiner): Script {
  const pods = [...COMPONENTS, ...(joiner.etcd ? ['etcd'] : [])];
  const files = [
    ...[...pods.map(manifestOf), HELD],
    ...JOIN_KUBECONFIGS.map((name) => `${KUBERNETES_FOLDER}/${name}.conf`),
    ...KUBELET_STATE.map((name) => `/var/lib/kubelet/${name}`),
    ...(joiner.etcd ? [`${dataPaths(joiner.etcd.member).dataDir}/member`] : []),
  ];
  return sh`
    rm -f ${joinFolder(scope)}/joined
    set --; for path in ${files} ${certificatesDir}/*; do [ ! -e "$path" ] || set -- "$@" "$path"; done
    [ $# -gt 0 ] || exit 0
    systemctl stop kubelet
    ${endPods(pods, 0)}
    ${makeFolder(joinFolder(scope))}; aside=$(mktemp -d ${joinFolder(scope)}/found-XXXX)
    for path; do ${MOVE} "$path" "$aside$path"; done
    echo "$aside"`;
}

/**
 * Takes back a join, however far it got, so that it can be made again. Unlike `kubeadm reset`, it deletes nothing.
 * The member goes first, while it can still vote for its own removal.
 */
export async function unjoin(scope: Scope, api: Api, joiner: Joiner): Promise<void> {
  const { host, etcd, nodeName, address } = joiner;
  if (etcd) await leaveEtcd(scope, etcd);

  const aside = (await scope.run(host, clearHost(scope, api.server, joiner), LONG)).trim();
  if (aside) scope.backup(host, aside, 'What an earlier join had left');

  const nodes = await scope.waitFor('the list of Nodes', () => api.nodes());
  const own = [address, '<none>', ...(factsOf(scope.assessment, host)?.system?.addresses ?? [])];
  if (nodes.some((node) => node.name === nodeName && own.includes(node.address)))
    await removeNode(scope, api, nodeName);
}

async function leaveEtcd(scope: Scope, { member, via }: NonNullable<Joiner['etcd']>): Promise<void> {
  const { members, clusterId } = await scope.waitFor('the member list', () => gatewayOf(scope, via).membership());
  await refuseForeignData(scope, member, clusterId);
  const listed = members.find((one) => shareUrl(one.peerUrls, peerUrls(member)));
  if (!listed) return;
  await enforce(quorumGuard(via, { kind: 'remove', peerUrls: listed.peerUrls }), scope);
  await removeMember({ kind: 'remove-member', via, memberId: listed.id }, scope).apply();
}

/** The data on the host must be this cluster's, or that which the plan found there. */
async function refuseForeignData(scope: Scope, member: Instance, clusterId: string): Promise<void> {
  const { host } = member;
  const found = await readIdentity(scope.shell(host), dataPaths(member));
  const surveyed = factsOf(scope.assessment, host)?.etcd.map(({ membership }) => membership?.clusterId) ?? [];
  const known = [clusterId, ...surveyed, ...scope.assessment.clusters.map(({ id }) => id)];
  if (found && !known.includes(found.clusterId)) {
    throw refusal(`${host} now holds the data of another cluster, ${found.clusterId}, so it is left alone.`);
  }
}
