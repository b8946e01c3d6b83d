import { certificatesInUse, isInvalid } from '../../queries/certificates/in-use';
import { obstacleTo, usersOf } from '../../queries/certificates/words';
import { hostsOf } from '../../queries/etcd';
import { agree, formatDuration } from '../../words';
import { datesOf } from '../certificate-evidence';
import type { Detection, Rule } from '../rule';

export const certExpiring: Rule<'cert-expiring'> = {
  id: 'cert-expiring',
  find(observation) {
    const valid = certificatesInUse(observation).filter((use) => !isInvalid(use));
    const found: Detection[] = [];
    const leaves = valid.filter(({ validity }) => validity === 'expiring');
    if (leaves.length > 0) {
      const left = Math.min(...leaves.map(({ certificate, now }) => Date.parse(certificate.notAfter) - now));
      const [subject, verb] = leaves.length === 1 ? ['certificate', 'expires'] : ['certificates', 'start to expire'];
      found.push({
        severity: 'warning',
        hosts: hostsOf(leaves),
        evidence: datesOf(leaves),
        summary: `The ${subject} of ${usersOf(leaves)} ${verb} in ${formatDuration(left)}.`,
        repair: leaves.map(obstacleTo).find(Boolean) ?? `Renew ${agree(leaves, 'it', 'them')}, one host at a time.`,
      });
    }
    const signed = valid.filter(({ caValidity }) => caValidity === 'expiring');
    if (signed.length > 0) {
      const cas = signed.map((use) => ({ ...use, certificate: use.ca ?? use.certificate }));
      found.push({
        severity: 'warning',
        hosts: hostsOf(signed),
        evidence: datesOf(cas),
        summary: `The authority behind ${usersOf(signed)} expires soon.`,
        repair:
          'Sign it again with its own key, and put it on every host. Requorum never makes or extends an authority.',
      });
    }
    return found;
  },
};
