import type { Observation } from '../../model/assessment';
import type { HostFacts } from '../../model/facts';
import { usesIn } from '../../queries/certificates/uses';
import { someOf } from '../../queries/certificates/words';
import {
  clusterOffset,
  DAY_MS,
  isCore,
  offsetOf,
  SET_CLOCK,
  SKEW_MS,
  skewedHosts,
  validityOf,
} from '../../queries/clock';
import { agree, formatDuration } from '../../words';
import { evidence, followsFrom, type Found, type Rule } from '../rule';

const COMMANDS = [SET_CLOCK, 'date -u; timedatectl status'];
const SHOWN = 20;

const gap = (offset: number): string => `${formatDuration(offset)} ${offset > 0 ? 'ahead of' : 'behind'}`;

export const clockSkew: Rule = {
  id: 'clock-skew',
  find: (observation) => [...amongHosts(observation), ...againstOperator(observation)],
  explains: (symptom, cause, observation) =>
    symptom.id === 'cert-expired'
      ? cause.severity !== 'warning' && decidesValidity(observation)
      : followsFrom(symptom, cause, observation),
};

function readings(observation: Observation, hosts: readonly HostFacts[]): Found['evidence'] {
  return hosts.slice(0, SHOWN).map((host) => {
    const reading = Math.abs(offsetOf(host)) < 1000 ? 'agrees with' : `is ${gap(offsetOf(host))}`;
    return evidence(observation, host.name, `Its clock ${reading} this machine's.`);
  });
}

function amongHosts(observation: Observation): Found[] {
  const skewed = skewedHosts(observation);
  const [first] = skewed;
  if (!first) return [];
  const hosts = skewed.map(({ name }) => name);
  const how = agree(hosts, `is ${gap(offsetOf(first) - clusterOffset(observation))}`, 'differ from');
  return [
    {
      severity: skewed.some(isCore) ? 'problem' : 'warning',
      hosts,
      summary: `The ${agree(hosts, 'clock', 'clocks')} of ${someOf(hosts)} ${how} the rest of the cluster.`,
      evidence: readings(observation, [...new Set([...skewed, ...observation.hosts.filter(isCore)])]),
      repair: `Set the time on ${someOf(hosts)} before any certificate is issued.`,
      commands: COMMANDS,
    },
  ];
}

/** Some certificate is invalid by the hosts' clocks, and valid by the operator's. */
function decidesValidity(observation: Observation): boolean {
  const offset = clusterOffset(observation);
  return (
    Math.abs(offset) > SKEW_MS &&
    usesIn(observation).some(
      ({ certificate, validity, now }) => validity === 'invalid' && validityOf(certificate, now - offset) !== 'invalid',
    )
  );
}

/** Nothing here can tell which side is wrong. It stands in the way only where a certificate would depend on it. */
function againstOperator(observation: Observation): Found[] {
  const offset = clusterOffset(observation);
  if (Math.abs(offset) <= SKEW_MS) return [];
  return [
    {
      severity: Math.abs(offset) > DAY_MS || decidesValidity(observation) ? 'problem' : 'warning',
      hosts: [],
      summary: `The cluster's clocks are ${gap(offset)} this machine's, and either side may be the wrong one.`,
      evidence: readings(observation, observation.hosts.filter(isCore)),
      repair: "Check this machine's clock first. If it is right, set the time on every host.",
      commands: COMMANDS,
    },
  ];
}
