import { isSameMachine, resembles, sameMachine } from '../../shared/diagnosis/machines';
import type { HostFacts, Machine, ReachFailure, SystemFacts } from '../../shared/model';

const machineOf = ({ system, foreign }: HostFacts): Machine | null => system ?? foreign?.machine ?? null;

/** Why the machine that answers to `name` now is not the one that the plan means, given the hosts of its survey. */
export function whyWrongMachine(
  surveyed: readonly HostFacts[],
  name: string,
  now: Machine & Pick<SystemFacts, 'leftovers'>,
  elsewhere: readonly string[],
): ReachFailure | null {
  const all = surveyed.flatMap((host) => machineOf(host) ?? []);
  const known = surveyed.find((host) => host.name === name)?.system;
  if (known && isSameMachine(known, now, all)) return null;

  const other = surveyed.find((host) => {
    const machine = machineOf(host);
    return machine && !elsewhere.includes(host.name) && isSameMachine(machine, now, all);
  });
  if (other) return other.failure ?? sameMachine(name, other.name);

  // A host that was reinstalled in its old place has nothing to lose.
  const isBlank = now.leftovers.dataDirs.length + now.leftovers.cas.length === 0;
  if (!known || (isBlank && resembles(known, now, all))) return null;
  return {
    cause: 'other-machine',
    message: `${name} is not the machine that the plan was made for: the one that answers calls itself ${now.hostname}.`,
    advice: `Correct the address of ${name}, or look at the cluster again and make a new plan.`,
  };
}
