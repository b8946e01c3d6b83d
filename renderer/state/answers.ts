/** The rules for what the window may answer, or keep answered, on the operator's behalf. */
import type { Choices, Inventory, Plan } from '../../shared/model';

/** Only a host that the inventory marks as broken starts out as gone, and only if there is a host to replace it. */
export function preselect(plan: Plan, inventory: Inventory): Choices['gone'] {
  const marked = new Set(inventory.hosts.filter((host) => host.markedBroken).map((host) => host.name));
  return plan.decisions.flatMap((decision) =>
    decision.kind === 'gone' && marked.has(decision.host) && decision.recommended
      ? [{ host: decision.host, replacement: decision.recommended }]
      : [],
  );
}

export function hasAnswers({ gone, ...others }: Choices): boolean {
  return gone.length > 0 || Object.values(others).some(Boolean);
}

/** An undefined replacement takes the answer back. */
export function withGone(choices: Choices, host: string, replacement: string | null | undefined): Choices {
  const others = choices.gone.filter((entry) => entry.host !== host);
  return { ...choices, gone: replacement === undefined ? others : [...others, { host, replacement }] };
}

/** A confirmation holds for what was on screen when it was given. Returns the same object if all still hold. */
export function withoutOutdatedConsent(choices: Choices, before: Plan | null, after: Plan): Choices {
  const confirmed = hostsToConfirm(before);
  if (choices.confirmOff && hostsToConfirm(after).some((host) => !confirmed.includes(host))) {
    return { ...choices, confirmOff: undefined };
  }
  if (choices.acceptDataLoss && lossToAccept(before) !== lossToAccept(after)) {
    return { ...choices, acceptDataLoss: undefined };
  }
  return choices;
}

function hostsToConfirm(plan: Plan | null): string[] {
  return plan?.decisions.flatMap((decision) => (decision.kind === 'confirm-off' ? decision.hosts : [])) ?? [];
}

function lossToAccept(plan: Plan | null): string | undefined {
  return plan?.decisions.find(({ kind }) => kind === 'accept-data-loss')?.advice;
}
