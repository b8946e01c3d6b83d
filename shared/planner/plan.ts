import { assess } from '../diagnosis/assess';
import { verdictOf } from '../diagnosis/verdict';
import { canRun, type Assessment, type Choices, type Plan } from '../model';
import { nameOfCluster, votersAmong } from '../queries/etcd';
import { refuseRestartOnDeleted, takeBackups } from './backups';
import { refuseWhileInDoubt } from './blockers';
import { refuseWrongClocks } from './certificates/clock';
import { moveMembers } from './certificates/move';
import { checkServed, renewCertificates } from './certificates/renew';
import { retireOutsiders } from './conflicting-data';
import { Draft, type Phase } from './draft';
import { removeDuplicateManifests } from './duplicates';
import { fenceReturned } from './fence';
import { removeForceFlags } from './force-flag';
import { checkGoneChoices } from './gone';
import { exportInventory } from './kubernetes/export';
import { stopControlPlanes } from './kubernetes/restart';
import { recoverKubernetes } from './kubernetes/runbook';
import { retireMembers } from './planned-changes';
import { planRebuild } from './rebuild';
import { keepRecord } from './record';
import { planRepair } from './repair';
import { listBackups, planRestore, prepareRestore } from './restore';
import { noteAdvice, noteUntouched, refuseLackOfRoom, refuseMissingTools } from './review';
import { putBackData } from './take-over';
import { triage } from './triage';

const checkAgain: Phase = (draft, after) =>
  draft.check({
    id: 'check',
    host: null,
    title: 'Check that nothing has changed',
    why: 'The hosts are read again. If they no longer lead to this very plan, the run stops here.',
    after,
    action: { kind: 'check' },
  });

const STRATEGIES = { repair: planRepair, rebuild: planRebuild, restore: planRestore };
const recoverEtcd: Phase = (draft, after) =>
  draft.recoveries.flatMap((recovery) => STRATEGIES[recovery.strategy](draft, recovery, after));

const proveEtcd: Phase = (draft, after) =>
  draft.recoveries.flatMap(({ path, cluster, result, untouched }) => {
    if (!result) return after;
    const { members } = result;
    return draft.check({
      id: `${path}/prove`,
      host: null,
      title: `Prove that ${nameOfCluster(cluster)} is healthy`,
      why: 'A write must succeed, and every member must hold the same data.',
      after,
      action: { kind: 'prove-cluster', members, voters: members.length + votersAmong(untouched).length },
    });
  });

/** The one runbook. A phase with nothing to do adds no step. */
const phases: readonly Phase[] = [
  checkAgain,
  takeBackups,
  prepareRestore,
  putBackData,
  removeForceFlags,
  renewCertificates,
  moveMembers,
  removeDuplicateManifests,
  retireOutsiders,
  stopControlPlanes,
  recoverEtcd,
  fenceReturned,
  exportInventory,
  recoverKubernetes,
  retireMembers,
  checkServed,
  proveEtcd,
];

/** The least destructive repair. The engine adds the plan's id, and each step's commands. */
export function planRecovery(seen: Assessment, choices: Choices): Plan {
  const assessment = choices.keep ? { ...seen, ...assess(seen.inventory, seen.hosts, choices.keep) } : seen;
  const draft = new Draft(assessment, choices);
  checkGoneChoices(draft);
  refuseWhileInDoubt(draft);
  if (canRun(draft.plan)) draft.recoveries.push(...assessment.clusters.map((cluster) => triage(draft, cluster)));
  phases.reduce((after: string[], phase) => phase(draft, after), []);
  keepRecord(draft);
  listBackups(draft);
  refuseMissingTools(draft);
  refuseLackOfRoom(draft);
  refuseRestartOnDeleted(draft);
  refuseWrongClocks(draft);
  noteUntouched(draft);
  noteAdvice(draft);

  const { plan } = draft;
  if (!draft.changesHosts && canRun(plan) && verdictOf(assessment) !== 'healthy') {
    draft.refuse(`There is nothing here that Requorum can repair. ${assessment.headline}`);
  }
  return draft.changesHosts && canRun(plan) ? plan : { ...plan, steps: [] };
}
