import type { Observation } from '../../model';
import { certificatesInUse, isInvalid, type UsedCertificate } from '../../queries/certificates/in-use';
import { obstacleTo, usersOf } from '../../queries/certificates/words';
import { etcdsIn, hostsOf } from '../../queries/etcd';
import { agree } from '../../words';
import { datesOf, inspectCommand } from '../certificate-evidence';
import type { Detection, Rule } from '../rule';

export const certExpired: Rule<'cert-expired'> = {
  id: 'cert-expired',
  find(observation) {
    const invalid = certificatesInUse(observation).filter(isInvalid);
    const groups = [invalid.filter(obstacleTo), invalid.filter((use) => !obstacleTo(use))];
    return groups.flatMap((uses) => describe(observation, uses));
  },
  takesHostsDown: true,
};

function describe(observation: Observation, all: UsedCertificate[]): Detection | [] {
  const needed = all.filter(({ role }) => role !== 'tool');
  const uses = needed.length > 0 ? needed : all;
  const [first] = uses;
  if (!first) return [];
  const obstacle = obstacleTo(first);
  const isOutage = uses.some(({ role }) => role === 'etcd' || role === 'kube-apiserver');
  const isEarly = uses.every(({ certificate, now }) => Date.parse(certificate.notBefore) > now);
  const summary =
    first.caValidity === 'invalid'
      ? `The authority behind ${usersOf(uses)} is out of date.`
      : `The ${agree(uses, 'certificate', 'certificates')} of ${usersOf(uses)} ${
          isEarly ? agree(uses, 'is not valid yet', 'are not valid yet') : agree(uses, 'has expired', 'have expired')
        }.`;
  const lockedOut = hostsOf(uses.filter(({ role }) => role === 'etcd'));
  const signs = etcdsIn(observation).flatMap(({ host, process, status, log }) => {
    const isUnseen = lockedOut.includes(host) && process === 'running' && !status;
    return [
      isUnseen && 'etcd runs, but it is asked with this certificate, so whether it serves is unknown.',
      log.findLast((line) => line.includes('certificate has expired')),
    ].flatMap((text) => (text ? { host, text } : []));
  });
  return {
    severity: needed.length === 0 ? 'warning' : isOutage ? 'critical' : 'problem',
    hosts: hostsOf(uses),
    summary,
    evidence: [...datesOf(all), ...signs],
    repair: obstacle ?? `Renew ${agree(uses, 'it', 'them')} from the same authority. That needs no rebuild.`,
    commands: obstacle ? [inspectCommand(first)] : [],
  };
}
