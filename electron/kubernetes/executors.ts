import type { KubernetesAction } from '../../shared/model/kubernetes';
import type { Executor } from '../steps/work';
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

export const kubernetesExecutors: { [Kind in KubernetesAction['kind']]: Executor<Kind> } = {
  'stop-control-plane': stopControlPlane,
  'start-control-plane': startControlPlane,
  'retire-control-plane': retireControlPlane,
  'restart-control-plane': restartControlPlane,
  'restart-kubelet': restartKubelet,
  'catch-up-node': catchUpNode,
  'readdress-files': readdressFiles,
  'readdress-config-maps': readdressConfigMaps,
  'find-addresses': findAddresses,
  'find-stored-addresses': findStoredAddresses,
  'set-file-sans': setFileSans,
  'set-stored-sans': setStoredSans,
  'delete-node': deleteNode,
  'write-discovery': writeDiscovery,
  'join-control-plane': joinControlPlane,
  'export-inventory': exportInventory,
  'prove-kubernetes': proveKubernetes,
  'await-nodes': awaitNodes,
};
