import { create } from 'zustand';
import { emptySession, type Session } from '../../shared/api';
import type { Problem } from '../../shared/errors';
import type { Gone } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import type { Choices, ConnectOptions, HostFacts, Plan } from '../../shared/model';

/** A past run, or the sample. `id` is what the API knows it by. */
export interface Recorded {
  id: string;
  run: RunState;
}

export type View =
  | { screen: 'connect' | 'diagnose' | 'choose' | 'review' | 'history' }
  /** Without a recorded run, these show the session's own. */
  | { screen: 'run' | 'report'; recorded: Recorded | null };

export type OpenDialog =
  | { kind: 'host'; name: string }
  /** A null name adds a host. */
  | { kind: 'edit-host'; name: string | null }
  | { kind: 'one-node'; options: ConnectOptions }
  | { kind: 'connection' | 'drill' }
  | { kind: 'resume'; run: RunState }
  | { kind: 'undo'; run: RunState; without?: Gone };

/** The operator's answers, and the plan that came of them. */
export interface Draft {
  choices: Choices;
  /** Stays while the next one is made, or fails to be, so that the questions do not vanish. */
  plan: Plan | null;
  status: { kind: 'stale' | 'planning' | 'ready' } | { kind: 'failed'; problem: Problem };
}

export interface PathRequest {
  title: string;
  folder: boolean;
  resolve: (path: string | null) => void;
}

export interface Wizard {
  /** The privileged side has said where things stand. */
  ready: boolean;
  linkProblem: Problem | null;
  session: Session;
  /** Hosts as they answer, ahead of the diagnosis. */
  hosts: ReadonlyMap<string, HostFacts>;
  /** The session's run. Its insides change in place; the object itself is new after each batch of events. */
  run: RunState | null;
  draft: Draft;
  /** The pace of the run under way. */
  stepByStep: boolean;
  view: View;
  dialog: OpenDialog | null;
  pathRequest: PathRequest | null;
  /** Why the last thing that was tried failed. */
  problem: Problem | null;
  toast: string | null;
  /** A run was asked for, and its first event has not come yet. */
  starting: boolean;
  /** The unfinished run that the operator has chosen to follow with a new plan, so that it no longer leads. */
  replanning: string | null;
}

export const blankDraft: Draft = { choices: { gone: [] }, plan: null, status: { kind: 'stale' } };

export const initialWizard: Wizard = {
  ready: false,
  linkProblem: null,
  session: emptySession,
  hosts: new Map(),
  run: null,
  draft: blankDraft,
  stepByStep: false,
  starting: false,
  replanning: null,
  view: { screen: 'connect' },
  dialog: null,
  pathRequest: null,
  problem: null,
  toast: null,
};

export const useWizard = create<Wizard>(() => initialWizard);

/** The past run that a view shows, if any. */
export function recordedIn(view: View): Recorded | null {
  return 'recorded' in view ? view.recorded : null;
}

/** The run on screen, if any. */
export function shownRun({ view, run }: Wizard): RunState | null {
  return 'recorded' in view ? (view.recorded?.run ?? run) : null;
}

export function isBusy({ session }: Wizard): boolean {
  return session.activity !== null;
}

export function isRunning({ session }: Wizard): boolean {
  return session.activity === 'running';
}
