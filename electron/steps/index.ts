import type { Action } from '../../shared/model/actions';
import { checkServed } from '../certificates/checks';
import { copyCertificates, renewCertificates } from '../certificates/renew';
import { kubernetesExecutors } from '../kubernetes/executors';
import { compact, defragment, disarm } from './alarms';
import { catchUp } from './catch-up';
import { setAsideData, swap } from './data';
import { fetchSnapshot } from './fetch-snapshot';
import { configure, copyFiles, removeForceFlag, setAsideFiles } from './files';
import { installService, issueCertificates } from './install';
import { addLearner, moveMember, promote, removeMember } from './membership';
import { awaitServingStep, dropTemporary, handOver, restart, start, stop } from './process';
import { check, proveCluster, proveWrite } from './prove';
import { forceCopy, rank } from './rebuild';
import { rescue } from './rescue';
import { stageRestore } from './restore';
import { retire } from './retire';
import { snapshot } from './snapshot';
import type { Executor, Scope, Work } from './work';

const executors: { [Kind in Action['kind']]: Executor<Kind> } = {
  check,
  snapshot,
  rescue,
  'remove-force-flag': removeForceFlag,
  stop,
  start,
  restart,
  'drop-temporary': dropTemporary,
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
