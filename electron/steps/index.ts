import type { Action } from '../../shared/model';
import { checkServed } from './certificates/checks';
import { issueCertificates } from './certificates/issue';
import { copyCertificates, renewCertificates } from './certificates/renew';
import { compact, defragment, disarm } from './etcd/alarms';
import { catchUp } from './etcd/catch-up';
import { putBackData, setAsideData, swap } from './etcd/data';
import { fetchSnapshot } from './etcd/fetch-snapshot';
import { installService } from './etcd/install';
import { addLearner, moveMember, promote, removeMember } from './etcd/membership';
import { awaitServing, handOver, restart, start, stop } from './etcd/process';
import { check, proveCluster, proveWrite } from './etcd/prove';
import { forceCopy, rank } from './etcd/rebuild';
import { rescue } from './etcd/rescue';
import { stageRestore } from './etcd/restore';
import { retire } from './etcd/retire';
import { snapshot } from './etcd/snapshot';
import { configure, copyFiles, removeForceFlag, setAsideFiles } from './files';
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
import { closeRecord, openRecord } from './record';
import type { Executor, Scope, Work } from './work';

/** For a step that changes its host, and not only objects in the cluster. */
function onNode<Kind extends Action['kind']>(executor: Executor<Kind>): Executor<Kind> {
  return (action, scope) => sparingOtherClusters(scope, scope.step.host ?? '', executor(action, scope));
}

const executors: { [Kind in Action['kind']]: Executor<Kind> } = {
  check,
  'open-record': openRecord,
  'close-record': closeRecord,
  snapshot,
  rescue,
  'remove-force-flag': removeForceFlag,
  stop,
  start,
  restart,
  'await-serving': awaitServing,
  rank,
  'force-copy': forceCopy,
  'fetch-snapshot': fetchSnapshot,
  'stage-restore': stageRestore,
  swap,
  'set-aside-data': setAsideData,
  'put-back-data': putBackData,
  'remove-member': removeMember,
  'add-learner': addLearner,
  'catch-up': catchUp,
  promote,
  'hand-over': handOver,
  compact,
  defragment,
  disarm,
  configure,
  'install-service': installService,
  'issue-certificates': issueCertificates,
  'renew-certificates': renewCertificates,
  'copy-certificates': copyCertificates,
  'check-served': checkServed,
  'move-member': moveMember,
  'copy-files': copyFiles,
  'set-aside-files': setAsideFiles,
  retire,
  'prove-write': proveWrite,
  'prove-cluster': proveCluster,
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

export function workOf(scope: Scope): Work {
  const { action } = scope.step;
  return (executors[action.kind] as Executor<Action['kind']>)(action, scope);
}
