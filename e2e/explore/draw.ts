import { PRIMITIVES } from './faults';
import { hasKubernetes, type Fault, type Incident } from './incident';
import { Random } from './random';

/** So any 300 seeds in a row have at least 21 under Kubernetes. */
const KUBERNETES_EVERY = 14;

const NAMES = Object.keys(PRIMITIVES);
const WEIGHTED = NAMES.flatMap((name) => Array<string>(PRIMITIVES[name].weight ?? 1).fill(name));
const MID_RUN = [...NAMES.filter((name) => PRIMITIVES[name].midRun), ...Array(3).fill('product-killed')];

function drawCluster(seed: number, random: Random): Incident['cluster'] {
  if (seed % KUBERNETES_EVERY === 0) {
    return { layout: (seed / KUBERNETES_EVERY) % 2 ? 'kubeadm' : 'kubespray', members: 3, spares: 2 };
  }
  const members = random.oneOf([1, 2, 3, 3, 3, 3, 4, 5]);
  return { layout: random.oneOf(['systemd', 'plain']), members, spares: random.between(1, 2) };
}

function drawFault({ members }: Incident['cluster'], random: Random): Fault {
  const name = random.oneOf(WEIGHTED);
  const { strikes = 'one' } = PRIMITIVES[name];
  if (strikes === 'run') return { name, hosts: [], at: random.between(0, 95) };
  const count = strikes === 'none' ? 0 : strikes === 'some' && random.chance(55) ? random.between(1, members) : 1;
  const all = Array.from({ length: members }, (_, index) => `n${index + 1}`);
  return { name, hosts: random.someOf(all, count).sort() };
}

function fits(fault: Fault, earlier: Fault[], { layout, members }: Incident['cluster']) {
  const { parts, leastMembers = 1, only, strikes } = PRIMITIVES[fault.name];
  if (members < leastMembers || (only && !only.includes(layout))) return false;
  // A colleague needs something to repair.
  if (strikes === 'run' && earlier.length === 0) return false;
  const clashes = ({ name, hosts }: Fault) =>
    name === fault.name ||
    (hosts.some((host) => fault.hosts.includes(host)) && PRIMITIVES[name].parts.some((part) => parts.includes(part)));
  // With every member's disk gone, there is nothing to recover from.
  const lost = [...earlier, fault].filter(({ name }) => PRIMITIVES[name].losesHost).flatMap(({ hosts }) => hosts);
  return !earlier.some(clashes) && new Set(lost).size < members;
}

/** A pure function of the seed, and of the table of primitives. */
export function drawIncident(seed: number): Incident {
  const random = new Random(seed);
  const cluster = drawCluster(seed, random);
  const faults: Fault[] = [];
  for (const count = random.between(1, 3); faults.length < count;) {
    const fault = drawFault(cluster, random);
    if (fits(fault, faults, cluster)) faults.push(fault);
  }
  faults.sort((one, other) => NAMES.indexOf(one.name) - NAMES.indexOf(other.name));

  const incident: Incident = { cluster, faults };
  if (random.chance(35)) {
    const target = random.oneOf(['joiner', 'survivor'] as const);
    incident.midRun = { name: random.oneOf(MID_RUN), target, at: random.between(0, 90) };
    if (random.chance(35)) incident.lostJournal = true;
    if (!incident.lostJournal && random.chance(35)) incident.otherMove = true;
  }
  const hasGone = [...faults, incident.midRun].some((fault) => fault?.name === 'gone');
  if (hasGone && random.chance(hasKubernetes(cluster.layout) ? 25 : 40)) incident.goneReturns = true;
  return incident;
}
