import type { Assessment, Finding, HostFacts, HostState, Inventory, Observation } from '../model';
import { copiesOf } from '../queries/copies';
import { backupsIn, databasesOn } from '../queries/data-sources';
import { allMembers, disksMakeQuorum, labelOf, memberEtcds, membersIn } from '../queries/etcd';
import { quorumInWords } from '../queries/quorum';
import { isEmpty, splitOf } from '../queries/sides';
import { agree, countOf, listOf } from '../words';
import { buildClusters } from './clusters';
import { withoutForeignHosts } from './foreign-hosts';
import { withoutAliases } from './machines';
import { asList, type Detection, type Match } from './rule';
import { rules, type FindingId } from './rules';
import { explains } from './symptoms';
import { gapsIn, problemsIn, verdictOf, type Gap } from './verdict';

type Diagnosed = Finding<FindingId>;

export function assess(inventory: Inventory, surveyed: HostFacts[], keep?: string): Assessment {
  const hosts = withoutForeignHosts(inventory, withoutAliases(inventory, surveyed));
  const observation = { inventory, hosts, clusters: buildClusters({ inventory, hosts }, keep) };
  const findings = diagnose(observation);
  const states = hostStates(observation, findings);
  return { ...observation, findings, states, headline: headline(observation, findings) };
}

function diagnose(observation: Observation): Diagnosed[] {
  const times = new Map<string | null, string>(observation.hosts.map(({ name, observedAt }) => [name, observedAt]));
  const findings: Diagnosed[] = [];
  const causes: (Match & { finding: Diagnosed })[] = [];
  for (const rule of rules) {
    for (const { subjects, ...found } of asList<Detection>(rule.find(observation))) {
      const evidence = found.evidence.map((sign) => ({ ...sign, observedAt: times.get(sign.host) ?? null }));
      const finding: Diagnosed = { id: rule.id, cluster: null, commands: [], symptoms: [], ...found, evidence };
      const match = { ...finding, rule, finding };
      const root = causes.find((cause) => explains(match, cause, observation))?.finding;
      (root?.symptoms ?? findings).push(finding);
      if (root && finding.severity === 'critical') root.severity = 'critical';
      if (!root && (rule.explains || rule.takesHostsDown)) causes.push(match);
    }
  }
  return [...problemsIn(findings), ...findings.filter((finding) => finding.severity === 'warning')];
}

function hostStates(observation: Observation, findings: readonly Finding[]): Assessment['states'] {
  const { inventory, hosts } = observation;
  const partlySeen = new Set(gapsIn(observation).map(({ host }) => host));
  const blamed = new Set(problemsIn(findings).flatMap((finding) => finding.hosts));
  const members = allMembers(observation);
  const workers = new Set(inventory.hosts.filter(({ roles }) => roles.includes('worker')).map(({ name }) => name));
  const stateOf = (host: HostFacts): HostState => {
    if (host.failure) return host.foreign ? 'foreign' : host.aliasOf ? 'unknown' : 'unreachable';
    const own = members.filter((member) => member.host === host.name);
    if (!host.system) return 'unknown';
    if (blamed.has(host.name)) return 'broken';
    if (own.some(({ state }) => state !== 'serving' && state !== 'unknown')) return 'broken';
    if (own.some(({ state }) => state === 'unknown') || partlySeen.has(host.name)) return 'unknown';
    // With no member in sight, a host without etcd may be a wrong address as well as a spare.
    if (members.length === 0) return 'unknown';
    return own.length > 0 || host.kubernetes || workers.has(host.name) ? 'healthy' : 'spare';
  };
  return hosts.map((host) => ({ name: host.name, state: stateOf(host) }));
}

function headline(observation: Observation, findings: Diagnosed[]): string {
  const [main] = observation.clusters;
  const [first] = problemsIn(findings);
  if (!main || main.members.length === 0) {
    if (first?.id === 'unsupported-layout') return `${first.summary} ${first.repair}`;
    return `No etcd member could be seen, so nothing is known about the cluster. ${whyNothingSeen(observation, findings)}`;
  }
  if (first) return `${first.summary} ${dataRisk(observation, first)} ${first.repair}`;
  if (verdictOf({ ...observation, findings }) !== 'healthy') {
    const [gap] = gapsIn(observation);
    const unproved = allMembers(observation).filter(({ state }) => state !== 'serving');
    const cause = gap
      ? describeGap(gap)
      : `${listOf([...new Set(unproved.map(labelOf))])} did not prove a quorum. Look again in a moment.`;
    return `The cluster could not be proved healthy. ${cause}`;
  }
  const warnings = findings.length > 0 ? ` Read the ${countOf(findings.length, 'warning')} when you have time.` : '';
  return `The cluster is healthy: ${quorumInWords(main)}. There is nothing to repair.${warnings}`;
}

function describeGap({ host, what, why }: Gap): string {
  return `On ${host}, ${what} could not be seen: ${why}`;
}

function whyNothingSeen({ hosts }: Observation, findings: Diagnosed[]): string {
  const problems = problemsIn(findings);
  const unreached = problems.find(({ id }) => id === 'host-unreachable');
  const first = unreached ?? problems[0];
  if (first) return `${unreached?.evidence[0]?.text ?? first.summary} ${first.repair}`;
  const [gap] = hosts.flatMap(({ name, unknown }) => unknown.map((one) => ({ ...one, host: name })));
  return gap ? describeGap(gap) : 'No host that answered has etcd installed. Check the addresses.';
}

function dataRisk(observation: Observation, first: Diagnosed): string {
  const { clusters } = observation;
  if (first.id === 'members-unseen') return 'The real data may be elsewhere.';
  if (first.id === 'cluster-emptied') return 'Writes that it accepts now will be lost.';
  const splits = clusters.map(({ key }) => splitOf(observation, key));
  if (splits.some((sides) => sides.filter((side) => !isEmpty(side)).length > 1)) return "One side's data is at risk.";
  if (splits.some((sides) => sides.some(({ serves }) => serves)))
    return 'Writes that reach the wrong side will be lost.';
  if (clusters.some((cluster) => copiesOf(observation, cluster).length > 1))
    return 'Clients may be reading wrong data.';
  const stranded = clusters.filter((cluster) => cluster.quorum !== 'held' && !disksMakeQuorum(cluster));
  if (stranded.length === 0) return 'No data is at risk.';
  if (stranded.some((cluster) => membersIn(cluster, 'unknown').length > 0)) return 'The risk to the data is unknown.';
  const withoutCopy = stranded.filter((cluster) => membersIn(cluster, 'running', 'stopped').length === 0);
  if (withoutCopy.length === 0) return 'The data survives, though the very last writes may not.';
  if (withoutCopy.some((cluster) => memberEtcds(observation, cluster).some(({ disk }) => disk.deleted)))
    return 'That may be the last copy of the data.';
  const copies = [...withoutCopy.flatMap((cluster) => databasesOn(observation, cluster)), ...backupsIn(observation)];
  return copies.length > 0
    ? `No member's log is usable, but there ${agree(copies, 'is', 'are')} ${countOf(copies.length, 'copy', 'copies')} of the data to restore from.`
    : 'No copy of the data was found on the hosts.';
}
