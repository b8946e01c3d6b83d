/** How news from the privileged side changes the wizard. */
import type { Notice, Session } from '../../shared/api';
import type { JournalEvent } from '../../shared/journal/events';
import { applyEvent, foldJournal } from '../../shared/journal/fold';
import type { HostFacts } from '../../shared/model';
import { hasAnswers } from './answers';
import { blankDraft, recordedIn, type View, type Wizard } from './store';

export function receive(state: Wizard, notice: Notice): Wizard {
  switch (notice.kind) {
    case 'snapshot': {
      const { session, hosts, events } = notice;
      const { choices, plan, problem } = session;
      const draft = choices ? { ...blankDraft, choices, plan } : blankDraft;
      const emptied = { ...turnedTo(state, session.connect), hosts: new Map(), run: null };
      const fresh = { ...emptied, session, draft, problem, ready: true, view: viewOf(session) };
      return withEvents(withHosts(fresh, hosts), events);
    }
    case 'session':
      return withPatch(turnedTo(state, notice.patch.connect), notice.patch);
    case 'hosts':
      return withHosts(state, notice.hosts);
    case 'events':
      return withEvents(state, notice.events);
    case 'menu':
      return state;
  }
}

/** Answers and consent are about one cluster, and a second launch or tab can turn the session to another. */
function turnedTo(state: Wizard, connect: Session['connect'] | undefined): Wizard {
  const { view, session } = state;
  const isSame = connect?.inventory === session.connect?.inventory && connect?.host === session.connect?.host;
  if (connect === undefined || isSame) return state;
  const showsThePast = view.screen === 'history' || recordedIn(view) !== null;
  return { ...state, draft: blankDraft, dialog: null, view: showsThePast ? view : { screen: 'connect' } };
}

function viewOf({ inventory, choices }: Session): View {
  if (!inventory) return { screen: 'connect' };
  return { screen: choices && hasAnswers(choices) ? 'choose' : 'diagnose' };
}

function withPatch(state: Wizard, patch: Partial<Session>): Wizard {
  const next = { ...state, session: { ...state.session, ...patch } };
  if (patch.problem !== undefined) next.problem = patch.problem;
  if (patch.inventory !== undefined || patch.assessment !== undefined) next.hosts = new Map();
  if (patch.inventory && state.view.screen === 'connect') next.view = { screen: 'diagnose' };
  // Connecting again can fail, and leaves nothing to diagnose or to plan.
  if (patch.problem && !next.session.inventory && !('recorded' in state.view) && state.view.screen !== 'history') {
    next.view = { screen: 'connect' };
  }
  if (patch.assessment !== undefined) next.draft = { ...state.draft, status: { kind: 'stale' } };
  if (patch.run === null) next.run = null;
  return next;
}

function withHosts(state: Wizard, answered: HostFacts[]): Wizard {
  const hosts = new Map(state.hosts);
  for (const facts of answered) hosts.set(facts.name, facts);
  return { ...state, hosts };
}

function withEvents(state: Wizard, events: JournalEvent[]): Wizard {
  let { run, view, draft, stepByStep } = state;
  // A reloaded page is also told of a run that the operator has moved on from.
  const hasMovedOn = state.session.assessment !== null || state.session.activity === 'diagnosing';
  for (const event of events) {
    if (event.type === 'run-created') {
      run = foldJournal([event]);
      if (!hasMovedOn) [view, draft] = [{ screen: 'run', recorded: null }, blankDraft];
    } else if (run) applyEvent(run, event);
  }
  // The members are watched during a pause too, so it need not be the last event.
  if (run?.paused?.why === 'next' && events.includes(run.paused)) stepByStep = true;
  return { ...state, view, draft, stepByStep, starting: false, run: run && { ...run } };
}
