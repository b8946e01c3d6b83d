import { EXTRAS, type Incident } from './incident';

/** The incident without each of its faults and extras in turn, and then with one host fewer in a fault. */
function simplerThan(incident: Incident): Incident[] {
  const { faults } = incident;
  return [
    ...EXTRAS.filter((extra) => incident[extra]).map((extra) => ({ ...incident, [extra]: undefined })),
    ...(faults.length > 1 ? faults.map((_, at) => ({ ...incident, faults: faults.toSpliced(at, 1) })) : []),
    ...faults.flatMap((fault, at) =>
      fault.hosts.length > 1 ? { ...incident, faults: faults.with(at, { ...fault, hosts: fault.hosts.slice(1) }) } : [],
    ),
  ];
}

/** Takes things away for as long as it still fails. */
export async function shrink(incident: Incident, stillFails: (simpler: Incident) => Promise<boolean>) {
  for (const simpler of simplerThan(incident)) if (await stillFails(simpler)) return shrink(simpler, stillFails);
  return incident;
}
