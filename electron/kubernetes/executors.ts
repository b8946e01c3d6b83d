import type { KubernetesAction } from '../../shared/model/kubernetes';
import type { Executor } from '../steps/work';
import { sparingOtherClusters } from './allegiance';
import { setFileSans, setStoredSans } from './cert-sans';
import { writeDiscovery } from './discovery';
import { exportInventory } from './export-inventory';
import { findAddresses, findStoredAddresses } from './find-addresses';
import { joinControlPlane } from './join';
import { awaitNodes, deleteNode } from './nodes';
import { proveKubernetes } from './prove';
import { catchUpNode, readdressConfigMaps, readdressFiles } from './readdress';
import { restartControlPlane, restartKubelet, startControlPlane, stopControlPlane } from './restart';
import { retireControlPlane } from './retire';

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
