import type { Assessment, EtcdCluster, Finding, HostState, Observation } from '../model/assessment';
import type { HostFacts } from '../model/facts';
import type { Inventory } from '../model/inventory';
import { quorumInWords } from '../quorum';
import { countOf, listOf } from '../words';
import { buildClusters } from './clusters';
import { copiesOf } from './copies';
import { disksMakeQuorum, membersIn, ownSightings } from './lookup';
import type { Rule } from './rule';
import { rules } from './rules';
import { isEmpty, splitOf } from './sides';

export function assess(inventory: Inventory, hosts: HostFacts[], keep?: string): Assessment {
  const observation = { inventory, hosts, clusters: buildClusters({ inventory, hosts }, keep) };
  const findings = diagnose(observation);
  return {
    ...observation,
    findings,
    states: hostStates(observation, findings),
    headline: headline(observation, findings),
  };
}

export function problemsIn(findings: readonly Finding[]): Finding[] {
  return findings.filter((finding) => finding.severity !== 'warning');
}

/** Healthy is proved, never assumed: every member serves, and nothing is found. */
export function isHealthy({ clusters, findings }: Pick<Assessment, 'clusters' | 'findings'>): boolean {
  const allServe = (cluster: EtcdCluster): boolean =>
    cluster.quorum === 'held' && cluster.members.every((member) => member.state === 'serving');
  return problemsIn(findings).length === 0 && clusters.every(allServe);
}

function diagnose(observation: Observation): Finding[] {
  const findings: Finding[] = [];
  const causes: { rule: Rule; cause: Finding }[] = [];
  for (const rule of rules) {
    for (const found of rule.find(observation)) {
      const finding: Finding = { id: rule.id, cluster: null, commands: [], symptoms: [], ...found };
      const root = causes.find(({ rule, cause }) => rule.explains?.(finding, cause, observation));
      (root?.cause.symptoms ?? findings).push(finding);
      if (root && finding.severity === 'critical') root.cause.severity = 'critical';
      if (!root && rule.explains) causes.push({ rule, cause: finding });
    }
  }
  return [...problemsIn(findings), ...findings.filter((finding) => finding.severity === 'warning')];
}

function hostStates({ inventory, hosts, clusters }: Observation, findings: readonly Finding[]): Assessment['states'] {
  const blamed = new Set(problemsIn(findings).flatMap((finding) => finding.hosts));
  const members = clusters.flatMap((cluster) => cluster.members);
  const workers = new Set(inventory.hosts.filter(({ roles }) => roles.includes('worker')).map(({ name }) => name));
  const stateOf = (host: HostFacts): HostState => {
    if (host.failure) return 'unreachable';
    const own = members.filter((member) => member.host === host.name);
    if (!host.system) return 'unknown';
    if (blamed.has(host.name)) return 'broken';
    if (own.some(({ state }) => state === 'running') && !host.system.tools.includes('curl')) return 'unknown';
    if (own.some(({ state }) => state !== 'serving')) return 'broken';
    return own.length > 0 || host.kubernetes || workers.has(host.name) ? 'healthy' : 'spare';
  };
  return hosts.map((host) => ({ name: host.name, state: stateOf(host) }));
}

function headline(observation: Observation, findings: Finding[]): string {
  const { clusters, hosts } = observation;
  const [main] = clusters;
  const [first] = problemsIn(findings);
  if (!main || main.members.length === 0) {
    return first?.id === 'unsupported-layout'
      ? `${first.summary} ${first.repair}`
      : 'No etcd member could be seen, so nothing is known about the cluster. Check the connection and the inventory.';
  }
  if (first) return `${first.summary} ${dataRisk(observation)} ${first.repair}`;
  if (!isHealthy({ clusters, findings })) {
    const unseen = hosts.filter(({ unknown }) => unknown.length > 0).map(({ name }) => name);
    const next = unseen.length > 0 ? `Read what could not be seen on ${listOf(unseen)}.` : 'Look again in a moment.';
    return `Not every member could be proved to serve: ${quorumInWords(main)}. ${dataRisk(observation)} ${next}`;
  }
  const warnings = findings.length > 0 ? ` Read the ${countOf(findings.length, 'warning')} when you have time.` : '';
  return `The cluster is healthy: ${quorumInWords(main)}. There is nothing to repair.${warnings}`;
}

function dataRisk(observation: Observation): string {
  const { clusters } = observation;
  const splits = clusters.map(({ key }) => splitOf(observation, key));
  if (splits.some((sides) => sides.filter((side) => !isEmpty(side)).length > 1)) return "One side's data is at risk.";
  if (splits.some((sides) => sides.some(({ serves }) => serves)))
    return 'Writes that reach the wrong side will be lost.';
  if (clusters.some((cluster) => copiesOf(observation, cluster).length > 1))
    return 'Clients may be reading wrong data.';
  const stranded = clusters.filter((cluster) => cluster.quorum !== 'held' && !disksMakeQuorum(cluster));
  if (stranded.length === 0) return 'No data is at risk.';
  const withoutCopy = stranded.filter((cluster) => membersIn(cluster, 'running', 'stopped').length === 0);
  if (withoutCopy.length === 0) return 'The data survives, though the very last writes may not.';
  return withoutCopy.some((cluster) => ownSightings(observation, cluster).some(({ disk }) => disk.deleted))
    ? 'That may be the last copy of the data.'
    : 'No intact copy of the data is in reach.';
}
