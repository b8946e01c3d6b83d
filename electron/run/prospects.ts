// Asks the hosts which moves would work. It only reads, and needs no lock.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gone } from '../../shared/journal/events';
import { hasTouched, type RunState } from '../../shared/journal/fold';
import { isPastUndo, type Prospects } from '../../shared/journal/moves';
import type { Step } from '../../shared/model';
import type { Fleet } from '../ssh/types';
import type { Scope } from '../steps/work';
import { answers, goneShell, termsFor, whyPeersObject } from './gone';
import { hostsToResume, requiredHosts } from './hosts';
import { whyNotUndo } from './undo';

const ANSWER_MS = 4000;
const UNDO_CHECK_MS = 15_000;

function within<T>(milliseconds: number, work: Promise<T>, otherwise: T): Promise<T> {
  return Promise.race([work.catch(() => otherwise), sleep(milliseconds, otherwise, { ref: false })]);
}

interface Known {
  /** Hosts that have just been found silent. */
  dead: readonly string[];
  /** What stopped the pass was a refusal that does not pass by itself. */
  wouldRepeat: boolean;
  wantsUndo: boolean;
}

export async function findProspects(fleet: Fleet, state: RunState, known: Known): Promise<Prospects> {
  const hosts = known.wantsUndo ? requiredHosts(state) : hostsToResume(state);
  const heard = await Promise.all(
    hosts.map(async (host) => !known.dead.includes(host) && within(ANSWER_MS, answers(fleet, host), false)),
  );
  const silent = hosts.filter((_, at) => !heard[at]);
  const mayUndo = known.wantsUndo && hasTouched(state) && !isPastUndo(state) && heard.includes(true);
  return {
    silent,
    // A host's silence may be what was refused.
    isResumeBarred: known.wouldRepeat && silent.length === 0,
    undo: mayUndo ? await within(UNDO_CHECK_MS, termsOfUndo(fleet, state, silent), null) : null,
  };
}

async function termsOfUndo(fleet: Fleet, state: RunState, gone: string[]): Promise<Gone | null> {
  const { plan, assessment, connect, operator } = state;
  // Nothing is recorded, and nothing is waited for.
  const reading: Partial<Scope> = {
    ...{ plan, assessment, connect, operator, gone, info() {}, ran() {} },
    shell: (host) => (gone.includes(host) ? goneShell(host) : fleet.shell(host)),
    waitFor: async (what, attempt) => (await attempt()) || Promise.reject(new Error(`There is no sign of ${what}.`)),
  };
  const scopeOf = (step: Step): Scope => ({ ...reading, step }) as Scope;
  const objections = await Promise.all([whyPeersObject(fleet, state, gone), whyNotUndo(state, scopeOf)]);
  return objections.some(Boolean) ? null : termsFor(state, gone);
}
