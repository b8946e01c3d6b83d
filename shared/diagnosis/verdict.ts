import { KUBEADM_FILE, type Assessment, type Finding, type HostFacts, type Observation, type Verdict } from '../model';
import { HASH_LIMIT_BYTES } from '../queries/copies';
import { etcdsIn, hostsOf } from '../queries/etcd';
import { ruleOf } from './rules';

/** Checks that a cluster which serves can be judged without. Any other that fails, also one added later, rules out "healthy". */
const HARMLESS_GAPS = [
  ...['backups', 'what fills the disk', "the speed of etcd's disk", "the size of etcd's data"],
  ...["etcd's version", "etcd's tools", "etcd's log"],
  ...[KUBEADM_FILE, "kubeadm's version", "kubeadm's join files", 'the discovery file', '/etc/hosts'],
];

export type Gap = HostFacts['unknown'][number] & { host: string };

export function problemsIn<Id extends string>(findings: readonly Finding<Id>[]): Finding<Id>[] {
  return findings.filter((finding) => finding.severity !== 'warning');
}

/** The failed checks that health depends on. Like one that is unreachable, a worker or spare does not count. */
export function gapsIn(observation: Observation): Gap[] {
  const { inventory, hosts, clusters } = observation;
  const listed = inventory.hosts.filter(({ roles }) => roles.includes('etcd') || roles.includes('control-plane'));
  const core = new Set([...listed.map(({ name }) => name), ...hostsOf(clusters.flatMap(({ members }) => members))]);
  // A database that is too large to hash is compared by its revisions.
  const isLarge = etcdsIn(observation).some(({ status }) => (status?.dbBytesInUse ?? 0) > HASH_LIMIT_BYTES);
  const harmless = isLarge ? [...HARMLESS_GAPS, "the hash of etcd's data"] : HARMLESS_GAPS;
  return hosts
    .filter(({ name, kubernetes }) => core.has(name) || kubernetes?.isControlPlane)
    .flatMap(({ name, unknown }) => unknown.map((gap) => ({ ...gap, host: name })))
    .filter(({ what }) => !harmless.includes(what));
}

/** The one judgement that the window, the command line and every export show. Healthy is proved, never assumed. */
export function verdictOf(assessment: Observation & Pick<Assessment, 'findings'>): Verdict {
  const { clusters, findings } = assessment;
  const problems = problemsIn(findings);
  const faults = problems.filter((finding) => !ruleOf(finding)?.isBlindSpot);
  if (faults.length > 0) return faults.some(({ severity }) => severity === 'critical') ? 'critical' : 'problem';
  const allServe =
    clusters.length > 0 &&
    clusters.every(({ quorum, members }) => quorum === 'held' && members.every(({ state }) => state === 'serving'));
  return allServe && problems.length === 0 && gapsIn(assessment).length === 0 ? 'healthy' : 'unknown';
}

/** The problems, each followed by those that were folded under it. */
export function everyProblem(findings: readonly Finding[]): Finding[] {
  return problemsIn(findings).flatMap((finding) => [finding, ...everyProblem(finding.symptoms)]);
}
