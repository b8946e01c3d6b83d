import type { HostFacts, Observation } from '../../model';
import { certificatesInUse } from '../../queries/certificates/in-use';
import { someOf } from '../../queries/certificates/words';
import { clusterOffset, DAY_MS, isCore, offsetOf, SET_CLOCK, SKEW_MS, validityOf } from '../../queries/clock';
import { agree, formatDuration } from '../../words';
import type { DetectionOf, RuleAbout, Sign } from '../rule';
import { certExpired } from './cert-expired';

const COMMANDS = [SET_CLOCK, 'date -u; timedatectl status'];
const SHOWN = 20;

const gap = (offset: number): string => `${formatDuration(offset)} ${offset > 0 ? 'ahead of' : 'behind'}`;

export const clockSkew: RuleAbout<'clock-skew', HostFacts> = {
  id: 'clock-skew',
  find: (observation) => [amongHosts(observation), againstOperator(observation)].flat(),
  takesHostsDown: true,
  explains: (symptom, cause, observation) =>
    symptom.rule === certExpired && cause.severity !== 'warning' && decidesValidity(observation),
};

function readings(hosts: readonly HostFacts[]): Sign[] {
  return hosts.slice(0, SHOWN).map((host) => {
    const reading = Math.abs(offsetOf(host)) < 1000 ? 'agrees with' : `is ${gap(offsetOf(host))}`;
    return { host: host.name, text: `Its clock ${reading} this machine's.` };
  });
}

function amongHosts(observation: Observation): DetectionOf<HostFacts> | [] {
  const agreed = clusterOffset(observation);
  const skewed = observation.hosts.filter((host) => host.system && Math.abs(offsetOf(host) - agreed) > SKEW_MS);
  const [first] = skewed;
  if (!first) return [];
  const hosts = skewed.map(({ name }) => name);
  const how = agree(hosts, `is ${gap(offsetOf(first) - agreed)}`, 'differ from');
  return {
    subjects: skewed,
    severity: skewed.some(isCore) ? 'problem' : 'warning',
    hosts,
    summary: `The ${agree(hosts, 'clock', 'clocks')} of ${someOf(hosts)} ${how} the rest of the cluster.`,
    evidence: readings([...new Set([...skewed, ...observation.hosts.filter(isCore)])]),
    repair: `Set the time on ${someOf(hosts)} before any certificate is issued.`,
    commands: COMMANDS,
  };
}

/** Some certificate is invalid by the hosts' clocks, and valid by the operator's. */
function decidesValidity(observation: Observation): boolean {
  const offset = clusterOffset(observation);
  return (
    Math.abs(offset) > SKEW_MS &&
    certificatesInUse(observation).some(
      ({ certificate, validity, now }) => validity === 'invalid' && validityOf(certificate, now - offset) !== 'invalid',
    )
  );
}

/** Nothing here can tell which side is wrong. It stands in the way only where a certificate would depend on it. */
function againstOperator(observation: Observation): DetectionOf<HostFacts> | [] {
  const offset = clusterOffset(observation);
  if (Math.abs(offset) <= SKEW_MS) return [];
  return {
    subjects: [],
    severity: Math.abs(offset) > DAY_MS || decidesValidity(observation) ? 'problem' : 'warning',
    hosts: [],
    summary: `The cluster's clocks are ${gap(offset)} this machine's, and either side may be the wrong one.`,
    evidence: readings(observation.hosts.filter(isCore)),
    repair: "Check this machine's clock first. If it is right, set the time on every host.",
    commands: COMMANDS,
  };
}
