import { quote } from 'shlex';
import { hostsOf } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import { agree, listOf } from '../../words';
import { outliersAmong } from '../outliers';
import type { Rule } from '../rule';

/** The first key is the one that writes. During a rotation the lists differ, yet each holds what the others write with. */
function canRead(reader: string[], [writing]: string[]): boolean {
  return writing === undefined || reader.includes(writing);
}

export const encryptionKeyMismatch: Rule<'encryption-key-mismatch'> = {
  id: 'encryption-key-mismatch',
  find(observation) {
    const holders = controlPlanesIn(observation).flatMap(({ host, keys }) =>
      keys?.encryption ? { host, ...keys.encryption } : [],
    );
    const outliers = outliersAmong(holders, (a, b) => canRead(a.digests, b.digests) && canRead(b.digests, a.digests));
    if (outliers.length === 0) return [];
    const hosts = hostsOf(outliers);
    const who =
      outliers.length === holders.length
        ? `${listOf(hosts)} do not have the same encryption keys`
        : `${listOf(hosts)} ${agree(hosts, 'has', 'have')} other encryption keys than the rest`;
    const file = holders.find(({ path }) => path)?.path ?? '';
    return {
      severity: 'problem',
      hosts,
      summary: `${who}, so not every API server can read every Secret.`,
      evidence: holders.map(({ host, path, digests }) => {
        const held = digests.length > 0 ? `The keys in ${path} have the digests ${listOf(digests)}.` : 'It has no key.';
        return { host, text: held };
      }),
      repair:
        'Give every host all of the keys, in the same order, and restart the API servers one at a time. ' +
        'Drop no key: a Secret may have been written with it.',
      commands: [`ls -l ${quote(file)}; sha256sum ${quote(file)}  # on each host`],
    };
  },
  takesHostsDown: true,
};
