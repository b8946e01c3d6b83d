import { factsOf } from '../../shared/diagnosis/lookup';
import { dataPaths, peerUrls, shareUrl } from '../../shared/model/instance';
import { COMPONENTS, KUBERNETES_FOLDER, type Joiner } from '../../shared/model/kubernetes';
import { quorumGuard } from '../../shared/planner/member-steps';
import { endProcesses, HELD, manifestOf, pidsOf } from '../layouts/static-pod-shell';
import { lines, sh } from '../ssh/script';
import { makeFolder, MOVE } from '../steps/aside';
import { enforce } from '../steps/guards';
import { removeMember } from '../steps/membership';
import { gatewayOf } from '../steps/member';
import { LONG, type Scope } from '../steps/work';
import type { Api } from './api';
import { removeNode } from './nodes';

const JOIN_KUBECONFIGS = ['admin', 'super-admin', 'kubelet', 'bootstrap-kubelet', 'controller-manager', 'scheduler'];
const KUBELET_STATE = ['config.yaml', 'instance-config.yaml', 'kubeadm-flags.env', 'pki'];

export const joinFolder = ({ plan }: Scope): string => `${plan.asideFolder}/join`;

/**
 * Takes back a join, however far it got, so that it can be made again. Unlike `kubeadm reset`, it deletes nothing.
 * The member goes first, while it can still vote for its own removal.
 */
export async function unjoin(scope: Scope, api: Api, joiner: Joiner): Promise<void> {
  const { host, etcd, nodeName, address } = joiner;
  if (etcd) await leaveEtcd(scope, etcd);

  const pods = [...COMPONENTS, ...(etcd ? ['etcd'] : [])];
  const files = [
    ...[...pods.map(manifestOf), HELD],
    ...JOIN_KUBECONFIGS.map((name) => `${KUBERNETES_FOLDER}/${name}.conf`),
    ...KUBELET_STATE.map((name) => `/var/lib/kubelet/${name}`),
    ...(etcd ? [`${dataPaths(etcd.member).dataDir}/member`] : []),
  ];
  const script = sh`
    ${MOVE}
    rm -f ${joinFolder(scope)}/joined
    set --; for path in ${files} ${api.server.certificatesDir}/*; do [ ! -e "$path" ] || set -- "$@" "$path"; done
    [ $# -gt 0 ] || exit 0
    systemctl stop kubelet
    ${endProcesses(lines(pods.map((name) => pidsOf(name))), 0)}
    ${makeFolder(joinFolder(scope))}; aside=$(mktemp -d ${joinFolder(scope)}/found-XXXX)
    for path; do move "$path" "$aside$path"; done
    echo "$aside"`;
  const aside = (await scope.run(host, script, LONG)).trim();
  if (aside) scope.backup(host, aside, 'What an earlier join had left');

  const nodes = await scope.waitFor('the list of Nodes', () => api.nodes());
  const own = [address, '<none>', ...(factsOf(scope.assessment, host)?.system?.addresses ?? [])];
  if (nodes.some((node) => node.name === nodeName && own.includes(node.address)))
    await removeNode(scope, api, nodeName);
}

async function leaveEtcd(scope: Scope, { member, via }: NonNullable<Joiner['etcd']>): Promise<void> {
  const { members } = await scope.waitFor('the member list', () => gatewayOf(scope, via).membership());
  const listed = members.find((one) => shareUrl(one.peerUrls, peerUrls(member)));
  if (!listed) return;
  await enforce(quorumGuard(via, { kind: 'remove', peerUrls: listed.peerUrls }), scope);
  await removeMember({ kind: 'remove-member', via, memberId: listed.id }, scope).apply();
}
