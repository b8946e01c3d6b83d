import { certificatesInUse } from '../../queries/certificates/in-use';
import { obstacleTo, usersOf } from '../../queries/certificates/words';
import { factsOf, hostsOf, nameOfCluster } from '../../queries/etcd';
import { movedMembers } from '../../queries/moved-members';
import { agree, listOf } from '../../words';
import { inspectCommand } from '../certificate-evidence';
import type { Detection, Rule } from '../rule';

export const addressMismatch: Rule<'address-mismatch'> = {
  id: 'address-mismatch',
  find(observation) {
    const moves = movedMembers(observation);
    const found = moves.map(({ cluster, host, from, to, obstacle }): Detection => ({
      severity: 'problem',
      cluster,
      hosts: [host],
      summary: `${host} no longer has ${from}, its address in ${nameOfCluster({ key: cluster })}.`,
      evidence: [{ host, text: `It has ${listOf(factsOf(observation, host)?.system?.addresses ?? [])}.` }],
      repair: obstacle ?? `Add ${to} to its certificate, and move its configuration and its member URL there.`,
      commands: obstacle ? [`ip address; ip link  # on ${host}`] : [],
    }));

    const lacking = certificatesInUse(observation).filter(
      ({ host, missingNames }) => missingNames.length > 0 && !moves.some((move) => move.host === host),
    );
    if (lacking.length === 0) return found;
    const names = [...new Set(lacking.flatMap(({ missingNames }) => missingNames))];
    const stuck = lacking.find(obstacleTo);
    found.push({
      severity: 'problem',
      hosts: hostsOf(lacking),
      summary: `The ${agree(lacking, 'certificate', 'certificates')} of ${usersOf(lacking)} ${agree(lacking, 'lacks', 'lack')} the ${agree(names, 'name', 'names')} ${listOf(names)}.`,
      evidence: lacking.map(({ host, certificate: { path, names: held } }) => ({
        host,
        text: `${path} has ${held.length > 0 ? `only ${listOf(held)}` : 'no names'}.`,
      })),
      repair: (stuck && obstacleTo(stuck)) ?? 'Add what is missing, under the same authority.',
      commands: stuck ? [inspectCommand(stuck)] : [],
    });
    return found;
  },
  takesHostsDown: true,
};
