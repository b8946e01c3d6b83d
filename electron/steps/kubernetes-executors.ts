import type { KubernetesAction } from '../../shared/model';
import { setFileSans, setStoredSans } from './kubeadm/cert-sans';
import { writeDiscovery } from './kubeadm/discovery';
import { joinControlPlane } from './kubeadm/join';
import { exportInventory } from './kubernetes/export-inventory';
import { findAddresses, findStoredAddresses } from './kubernetes/find-addresses';
import { awaitNodes, deleteNode } from './kubernetes/nodes';
import { sparingOtherClusters } from './kubernetes/own-cluster';
import { proveKubernetes } from './kubernetes/prove';
import { catchUpNode, readdressConfigMaps, readdressFiles } from './kubernetes/readdress';
import { restartControlPlane, restartKubelet, startControlPlane, stopControlPlane } from './kubernetes/restart';
import { retireControlPlane } from './kubernetes/retire';
import type { Executor } from './work';

/** For a step that changes its host, and not only objects in the cluster. */
function onNode<Kind extends KubernetesAction['kind']>(executor: Executor<Kind>): Executor<Kind> {
  return (action, scope) => sparingOtherClusters(scope, scope.step.host ?? '', executor(action, scope));
}

export const kubernetesExecutors: { [Kind in KubernetesAction['kind']]: Executor<Kind> } = {
  'stop-control-plane': onNode(stopControlPlane),
  'start-control-plane': onNode(startControlPlane),
  'retire-control-plane': onNode(retireControlPlane),
  'restart-control-plane': onNode(restartControlPlane),
  'restart-kubelet': onNode(restartKubelet),
  'catch-up-node': onNode(catchUpNode),
  'readdress-files': onNode(readdressFiles),
  'readdress-config-maps': readdressConfigMaps,
  'find-addresses': findAddresses,
  'find-stored-addresses': findStoredAddresses,
  'set-file-sans': onNode(setFileSans),
  'set-stored-sans': setStoredSans,
  'delete-node': deleteNode,
  'write-discovery': onNode(writeDiscovery),
  'join-control-plane': onNode(joinControlPlane),
  'export-inventory': exportInventory,
  'prove-kubernetes': proveKubernetes,
  'await-nodes': awaitNodes,
};
