import type { HostFacts, Inventory, InventoryHost, Machine, ReachFailure } from '../model';
import { nameInCertificate } from '../queries/etcd';

/** Whether two hosts that were read in one survey are one machine. Copies of a running one are at least renamed. */
export function runningKey({ system }: HostFacts): string | undefined {
  return system?.boot && `${system.boot} ${system.hostname}`;
}

/** Nothing that was read under this name counts, so that no rule and no plan can use it. */
export function asUnreached({ name, observedAt }: HostFacts, failure: ReachFailure): HostFacts {
  const nothing = { system: null, etcd: [], kubernetes: null, certificates: [], backups: [], unknown: [] };
  return { name, observedAt, failure, ...nothing };
}

export function sameMachine(alias: string, owner: string): ReachFailure {
  return {
    cause: 'same-machine',
    message: `${alias} and ${owner} are two names for one machine.`,
    advice: `Correct the address of ${alias}, or take it off the list of hosts.`,
  };
}

/** How well a name fits the machine that answered to it. Each sign outweighs all that follow it. */
function fitOf(facts: HostFacts, entry: InventoryHost | undefined): number {
  const { name, system, kubernetes } = facts;
  const signs = [
    nameInCertificate(facts) === name || kubernetes?.nodeName === name,
    !entry?.bindAddress || system?.addresses.includes(entry.bindAddress),
    system?.hostname.split('.')[0] === name.split('.')[0],
    facts.etcd.some(({ settings }) => settings.name === (entry?.memberName ?? name)),
    entry?.roles.includes('etcd'),
    entry?.roles.length,
  ];
  return signs.reduce<number>((fit, sign) => 2 * fit + Number(Boolean(sign)), 0);
}

/** Each machine keeps the name that fits it best. Its other names have not been reached. */
export function withoutAliases(inventory: Inventory, hosts: HostFacts[]): HostFacts[] {
  const entries = new Map(inventory.hosts.map((entry) => [entry.name, entry]));
  const fit = (facts: HostFacts): number => fitOf(facts, entries.get(facts.name));
  const owners = new Map<string | undefined, HostFacts>();
  for (const facts of hosts.filter(runningKey)) {
    const rival = owners.get(runningKey(facts));
    if (!rival || fit(facts) > fit(rival)) owners.set(runningKey(facts), facts);
  }
  return hosts.map((facts) => {
    const owner = owners.get(runningKey(facts)) ?? facts;
    return owner === facts
      ? facts
      : { ...asUnreached(facts, sameMachine(facts.name, owner.name)), aliasOf: owner.name };
  });
}

const marksOf = ({ hostname, addresses }: Machine): string[] => [hostname, ...addresses];

/** Whether `now` has a host name or an address that was `known`'s, and none of the `others`'. */
export function resembles(known: Machine, now: Machine, others: readonly Machine[]): boolean {
  const shared = new Set(others.filter((other) => other !== known).flatMap(marksOf));
  return marksOf(now).some((mark) => marksOf(known).includes(mark) && !shared.has(mark));
}

/** Whether `now` is the machine `known`, perhaps rebooted. Clones among `all` are told apart by name and address. */
export function isSameMachine(known: Machine, now: Machine, all: readonly Machine[]): boolean {
  const stillUp = now.boot ? all.filter(({ boot }) => boot === now.boot) : [];
  if (stillUp.length > 0) return stillUp.includes(known);
  if (known.installation && known.installation !== now.installation) return false;
  const clones = all.filter(({ installation }) => installation === known.installation);
  return resembles(known, now, clones);
}
