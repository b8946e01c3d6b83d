import type { Action } from '../../shared/model';
import { checkServed } from './certificates/checks';
import { issueCertificates } from './certificates/issue';
import { copyCertificates, renewCertificates } from './certificates/renew';
import { compact, defragment, disarm } from './etcd/alarms';
import { catchUp } from './etcd/catch-up';
import { setAsideData, swap } from './etcd/data';
import { fetchSnapshot } from './etcd/fetch-snapshot';
import { installService } from './etcd/install';
import { addLearner, moveMember, promote, removeMember } from './etcd/membership';
import { awaitServingStep, handOver, restart, start, stop } from './etcd/process';
import { check, proveCluster, proveWrite } from './etcd/prove';
import { forceCopy, rank } from './etcd/rebuild';
import { rescue } from './etcd/rescue';
import { stageRestore } from './etcd/restore';
import { retire } from './etcd/retire';
import { snapshot } from './etcd/snapshot';
import { configure, copyFiles, removeForceFlag, setAsideFiles } from './files';
import { kubernetesExecutors } from './kubernetes-executors';
import type { Executor, Scope, Work } from './work';

const executors: { [Kind in Action['kind']]: Executor<Kind> } = {
  check,
  snapshot,
  rescue,
  'remove-force-flag': removeForceFlag,
  stop,
  start,
  restart,
  'await-serving': awaitServingStep,
  rank,
  'force-copy': forceCopy,
  'fetch-snapshot': fetchSnapshot,
  'stage-restore': stageRestore,
  swap,
  'set-aside-data': setAsideData,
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
  ...kubernetesExecutors,
};

export function workOf(scope: Scope): Work {
  const { action } = scope.step;
  return (executors[action.kind] as Executor<Action['kind']>)(action, scope);
}
