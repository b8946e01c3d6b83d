import { assess } from '../diagnosis/assess';
import { factsOf, labelOf, nameOfCluster, votersAmong } from '../queries/etcd';
import { missingTools } from '../queries/tools';
import { verdictOf } from '../diagnosis/verdict';
import type { Assessment } from '../model/assessment';
import type { Choices } from '../model/choices';
import { canRun, type Plan } from '../model/plan';
import { listOf } from '../words';
import { refuseRestartOnDeleted, takeBackups } from './backups';
import { openCase } from './cases';
import { refuseWrongClocks } from './certificates/clock';
import { moveMembers } from './certificates/move';
import { checkServed, renewCertificates } from './certificates/renew';
import { retireOutsiders } from './disputes';
import { Draft, type Phase } from './draft';
import { removeDuplicateManifests } from './duplicates';
import { removeForceFlags } from './force-flag';
import { checkGoneChoices } from './gone';
import { exportInventory } from './kubernetes/export';
import { stopControlPlanes } from './kubernetes/restart';
import { recoverKubernetes } from './kubernetes/runbook';
import { noteAdvice } from './blockers';
import { planMend } from './mend';
import { planRebuild } from './rebuild';
import { listBackups, planRestore, prepareRestore } from './restore';
import { refuseLackOfRoom } from './room';
import { refuseWhileInDoubt } from './unknowns';

const checkAgain: Phase = (draft, after) =>
  draft.check({
    id: 'check',
    host: null,
    title: 'Check that nothing has changed',
    why: 'The hosts are read again. If they no longer lead to this very plan, the run stops here.',
    after,
    action: { kind: 'check' },
  });

const recoverEtcd: Phase = (draft, after) =>
  draft.cases.flatMap((found) =>
    ({ mend: planMend, rebuild: planRebuild, restore: planRestore })[found.course](draft, found, after),
  );

const proveEtcd: Phase = (draft, after) =>
  draft.cases.flatMap(({ path, cluster, result, untouched }) => {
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
  removeForceFlags,
  renewCertificates,
  moveMembers,
  removeDuplicateManifests,
  retireOutsiders,
  stopControlPlanes,
  recoverEtcd,
  exportInventory,
  recoverKubernetes,
  checkServed,
  proveEtcd,
];

/** The least destructive repair. The engine adds the plan's id, and each step's commands. */
export function planRecovery(seen: Assessment, choices: Choices): Plan {
  const assessment = choices.keep ? { ...seen, ...assess(seen.inventory, seen.hosts, choices.keep) } : seen;
  const draft = new Draft(assessment, choices);
  checkGoneChoices(draft);
  refuseWhileInDoubt(draft);
  if (canRun(draft.plan)) draft.cases.push(...assessment.clusters.map((cluster) => openCase(draft, cluster)));
  phases.reduce((after: string[], phase) => phase(draft, after), []);
  listBackups(draft);
  refuseMissingTools(draft);
  refuseLackOfRoom(draft);
  refuseRestartOnDeleted(draft);
  refuseWrongClocks(draft);
  noteUntouched(draft);
  noteAdvice(draft);

  const { plan } = draft;
  const hasWork = plan.steps.some((step) => step.changes);
  if (!hasWork && canRun(plan) && verdictOf(assessment) !== 'healthy') {
    draft.refuse(`There is nothing here that Requorum can repair. ${assessment.headline}`);
  }
  return hasWork && canRun(plan) ? plan : { ...plan, steps: [] };
}

function refuseMissingTools(draft: Draft): void {
  for (const host of new Set(draft.plan.steps.filter((step) => !step.optional).map((step) => step.host))) {
    const facts = factsOf(draft.assessment, host);
    const missing = facts ? missingTools(facts) : [];
    if (missing.length > 0) draft.refuse(`${host} lacks ${listOf(missing)}. Install that first.`);
  }
}

function noteUntouched(draft: Draft): void {
  const names = draft.cases.flatMap(({ untouched }) =>
    untouched.filter(({ state }) => ['unreachable', 'wiped', 'unknown'].includes(state)),
  );
  for (const name of canRun(draft.plan) ? new Set(names.map(labelOf)) : []) {
    draft.plan.incomplete = true;
    draft.risk(`${name} stays a member and stays down, so the cluster will not be whole.`);
    const text = `Bring ${name} back, or run Requorum again to replace or remove it.`;
    draft.plan.followUps.push({ host: name, text, command: null, urgent: false });
  }
}
