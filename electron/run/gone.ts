// An undo without some hosts. Unreachable is not dead here either.
import { isAlive } from '../../shared/diagnosis/clusters';
import { RequorumError } from '../../shared/errors';
import type { Gone } from '../../shared/journal/events';
import type { RunState } from '../../shared/journal/fold';
import { peerUrls } from '../../shared/model';
import { agree, listOf } from '../../shared/words';
import { probePeers } from '../etcd/peers';
import { UnreachableError, type Fleet, type Shell } from '../ssh/types';
import { instancesOf, memberOf, requiredHosts } from './hosts';

/** Whether the run may have started etcd there on data that it made. */
export function mayServeNewData({ steps }: RunState, host: string): boolean {
  return [...steps.values()].some(({ touched, step: { action } }) => {
    const startsAnew = action.kind === 'join-control-plane' || (action.kind === 'start' && action.data === 'new');
    return touched && startsAnew && memberOf(action)?.host === host;
  });
}

/** What the operator must accept for an undo without these hosts. */
export function termsFor(state: RunState, gone: string[]): Gone {
  const isRisky = gone.some((host) => mayServeNewData(state, host));
  return { gone, ...(isRisky && { confirmOff: true, acceptDataLoss: true }) };
}

export function whyTermsUnmet(state: RunState, { gone, confirmOff, acceptDataLoss }: Gone): string | null {
  const risky = gone.filter((host) => mayServeNewData(state, host));
  if (risky.length === 0 || (confirmOff && acceptDataLoss)) return null;
  const it = agree(risky, 'it', 'them');
  return `${listOf(risky)} may hold newer writes, and may still serve the data that the run made. Power ${it} off, and give --confirm-off and --accept-data-loss.`;
}

export function checkGoneNames(state: RunState, gone: readonly string[]): void {
  const known = [...new Set([...requiredHosts(state), ...state.plan.steps.flatMap(({ host }) => host ?? [])])];
  const stranger = gone.find((host) => !known.includes(host));
  if (stranger === undefined) return;
  throw new RequorumError('input', `"${stranger}" is no host of this run.`, `Its hosts are ${listOf(known)}.`);
}

export function answers(fleet: Fleet, host: string): Promise<boolean> {
  return fleet
    .shell(host)
    .exec(':')
    .then(
      () => true,
      (error: unknown) => !(error instanceof UnreachableError),
    );
}

/** Asks every other member that has data of its own. */
export async function whyPeersObject(fleet: Fleet, state: RunState, gone: readonly string[]): Promise<string | null> {
  const [instances, required] = [instancesOf(state), requiredHosts(state)];
  const others = instances.filter(({ host }) => required.includes(host) && !gone.includes(host));
  for (const member of instances.filter(({ host }) => gone.includes(host))) {
    // A replacement that is not set up yet has no certificate to ask with, and its probe fails.
    const asked = await Promise.all(
      others.map(async (witness) => ({
        host: witness.host,
        probes: await probePeers(fleet.shell(witness.host), witness, peerUrls(member)).catch(() => null),
      })),
    );
    const seer = asked.find(({ probes }) => probes?.some(isAlive));
    if (seer) return `${member.host} is not gone: it still answers ${seer.host}. Fix SSH, or power it off.`;
    if (asked.every(({ probes }) => !probes)) return `No other member could be asked whether ${member.host} is gone.`;
  }
  return null;
}

/** In place of the shell of a host that was declared gone. */
export function goneShell(host: string): Shell {
  const failure = { cause: 'no-answer', message: `${host} was declared gone.`, advice: 'Make a new plan.' } as const;
  return { exec: () => Promise.reject(new UnreachableError(host, failure)) };
}
