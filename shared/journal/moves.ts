// The ways on from where a run stands: the best first, and none that is known to fail.
import { join } from 'shlex';
import { withBrackets } from '../addresses';
import { RequorumError, type Problem } from '../errors';
import type { ConnectOptions } from '../model';
import { agree, listOf } from '../words';
import type { Gone, Move, Outcome } from './events';
import { hasTouched, isUndoing, stepsLeft, type RunState } from './fold';
import { isSuccess } from './outcomes';

/** What is known of the hosts when the moves are chosen. */
export interface Prospects {
  /** Hosts that a resume needs, and that do not answer. */
  silent: string[];
  /** A resume would meet the same refusal. */
  isResumeBarred: boolean;
  /** What an undo needs. Null if something speaks against one. */
  undo: Gone | null;
}

/** An error that comes with the ways on from it. */
export class Impasse extends RequorumError {
  constructor(
    { kind, message, advice }: Problem,
    readonly moves: Move[],
  ) {
    super(kind, message, advice);
  }
}

/** The moves that were stored with the last ending. A pass that was interrupted stored none. */
export function movesOf(state: RunState): Move[] {
  const pass = state.passes.at(-1);
  // Once etcd has been started on new data, only the hosts can tell whether it has accepted writes.
  const mayServe = [...state.steps.values()].some(
    ({ touched, step: { action } }) => touched && action.kind === 'start' && action.data === 'new',
  );
  const mayUndo = hasTouched(state) && !isPastUndo(state) && !state.cleanUp && (!mayServe || isUndoing(state));
  const undo = mayUndo ? (pass?.without ?? { gone: [] }) : null;
  return state.moves ?? chooseMoves(state, pass?.outcome ?? null, { silent: [], isResumeBarred: false, undo });
}

/** `outcome` is that of the last pass or attempt, and null if it was interrupted. */
export function chooseMoves(state: RunState, outcome: Outcome | null, prospects: Prospects): Move[] {
  const { silent, isResumeBarred } = prospects;
  const connect = whereToConnect(state);
  const undo = prospects.undo ? [undoMove(state, prospects.undo)] : [];
  if (isUndoing(state)) return [...(isSuccess(outcome) ? [] : undo), planMove(connect)];
  if (isSuccess(outcome)) return state.quorums.at(-1)?.quorum === 'lost' ? [planMove(connect)] : [];

  const isCleanUp = state.outcome === 'recovered';
  const open = stepsLeft(state).filter(({ status }) => isCleanUp || status !== 'skipped');
  const hasWork = !outcome || (open.length > 0 && [...state.steps.values()].some(({ attempts }) => attempts.length));
  // A run that has changed nothing resumes only while the hosts give the very same plan, and nobody has looked.
  const isResumable = hasWork && !isResumeBarred && (outcome !== null || hasTouched(state));
  if (isResumable && silent.length > 0) {
    const hint = `If ${listOf(silent)} can be brought back instead, "requorum resume ${state.run}" works again.`;
    return [planMove(connect, hint), ...undo];
  }
  if (!isResumable || (!isCleanUp && wasQuorumLostUnderIt(state))) return [planMove(connect), ...undo];

  const failed = open.filter(({ status }) => status === 'failed');
  const what = isCleanUp ? 'Finish the clean-up.' : 'Go on from here. Finished work is not repeated.';
  const text = failed.length > 0 ? `Mend the cause, then try again. Finished work is not repeated.` : what;
  const both = [{ kind: 'resume', text, command: `requorum resume ${state.run}` } as const, planMove(connect)];
  const failedTwice = failed.some(({ attempts }) => attempts.at(-2)?.result === 'failed');
  return [...(failedTwice ? both.reverse() : both), ...undo];
}

/** The steps that are left count on a cluster that serves, and none of them brings it back. */
function wasQuorumLostUnderIt({ clusters, observedAt, assessment, steps }: RunState): boolean {
  return clusters.some(({ key, quorum }) => {
    if (!observedAt || quorum !== 'lost') return false;
    const own = [...steps.values()].filter(
      ({ step: { action } }) => 'member' in action && action.member.cluster === key,
    );
    const proof = own.find(({ step, status }) => step.action.kind === 'prove-write' && status === 'done');
    // A run that was killed just after that write may not have looked again.
    if (proof) return observedAt > (proof.attempts.at(-1)?.endedAt ?? '');
    const served = assessment.clusters.some((before) => before.key === key && before.quorum === 'held');
    return served && own.every(({ step }) => step.action.kind !== 'swap');
  });
}

/** The members of a cluster that keeps its data were changed, and etcd never takes that back. */
export function isPastUndo({ steps, plan }: RunState): boolean {
  const swapped = plan.steps.flatMap(({ action }) => (action.kind === 'swap' ? action.member.cluster : []));
  return [...steps.values()].some(
    ({ step: { action }, status }) =>
      (action.kind === 'remove-member' || action.kind === 'add-learner') &&
      status === 'done' &&
      !swapped.includes(action.via.cluster),
  );
}

/** Without an inventory, a plan starts from one node, and the run's own may be gone by now. */
export function whereToConnect({ connect, clusters, assessment }: RunState): ConnectOptions {
  const members = clusters.flatMap((cluster) => cluster.members);
  const alive = members.find(({ state }) => ['serving', 'running', 'stopped'].includes(state));
  const host = assessment.inventory.hosts.find(({ name }) => name === alive?.host);
  if (!connect.host || !host) return connect;
  const place = host.port ? `${withBrackets(host.address)}:${host.port}` : host.address;
  return { ...connect, host: host.user ? `${host.user}@${place}` : place };
}

/** `-e` values may be secret, so they are left for the operator to give again. */
export function planMove(connect: ConnectOptions, hint?: string): Move {
  const { inventory, host, extraVars = [] } = connect;
  const flags = {
    '-i': inventory ?? (host ? undefined : 'INVENTORY'),
    '--host': inventory ? undefined : host,
    '-u': connect.user,
    '--private-key': connect.privateKey,
    '--known-hosts': connect.knownHosts,
    '--ssh-config': connect.sshConfig,
    '--vault-password-file': connect.vaultPasswordFile,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  const sentences = [
    'Make a new plan from the hosts as they are now.',
    extraVars.length > 0 && 'Give your -e values again.',
    hint,
  ];
  const command = join(['requorum', 'recover', ...words, ...(connect.askSudoPassword ? ['-K'] : [])]);
  return { kind: 'plan', text: sentences.filter(Boolean).join(' '), command };
}

function undoMove(state: RunState, without: Gone): Move {
  const { gone, confirmOff, acceptDataLoss } = without;
  const [names, it] = [listOf(gone), agree(gone, 'it', 'them')];
  const sentences = [
    isUndoing(state) ? 'Go on with the undo.' : 'Put back the data and files that the run found.',
    gone.length > 0 && `This declares ${names} gone, and skips ${it}.`,
    confirmOff && `Power ${it} off or isolate ${it} first.`,
    acceptDataLoss && `Any write that reached only ${names} is lost.`,
  ];
  const flags = [
    ...gone.flatMap((host) => ['--remove', host]),
    ...(confirmOff ? ['--confirm-off'] : []),
    ...(acceptDataLoss ? ['--accept-data-loss'] : []),
  ];
  const command = join(['requorum', 'undo', state.run, ...flags]);
  return { kind: 'undo', text: sentences.filter(Boolean).join(' '), command, ...without };
}
