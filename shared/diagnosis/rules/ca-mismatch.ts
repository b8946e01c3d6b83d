import { quote } from 'shlex';
import type { Observation } from '../../model';
import { factsOf, hostsOf, memberEtcds, nameOfCluster } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import { agree, listOf } from '../../words';
import { outliersAmong } from '../outliers';
import type { Rule } from '../rule';

interface Holder {
  host: string;
  path: string;
  /** Of public keys. While a CA is being replaced, a file holds two. */
  digests: string[];
}

export const caMismatch: Rule<'ca-mismatch'> = {
  id: 'ca-mismatch',
  find: (observation) =>
    sharedKeys(observation).flatMap(([what, all]) => {
      const holders = all.filter(({ digests }) => digests.length > 0);
      const outliers = outliersAmong(holders, (a, b) => a.digests.some((digest) => b.digests.includes(digest)));
      const [first] = outliers;
      if (!first) return [];
      const hosts = hostsOf(outliers);
      const isTie = outliers.length === holders.length;
      return {
        severity: 'problem',
        hosts,
        summary: isTie
          ? `${listOf(hosts)} do not have the same ${what}.`
          : `${listOf(hosts)} ${agree(hosts, 'has', 'have')} another ${what} than the other hosts.`,
        evidence: holders.map(({ host, path, digests }) => ({
          host,
          text: `The key in ${path} has the digest ${listOf(digests.map((one) => one.slice(0, 12)))}.`,
        })),
        repair: `${isTie ? 'Find out which one the cluster was made with. ' : ''}Copy the cluster's own over the other, with its key, and replace what the wrong one signed.`,
        commands: [`ls -l ${quote(first.path)}; sha256sum ${quote(first.path)}  # on each host`],
      };
    }),
  takesHostsDown: true,
};

function sharedKeys(observation: Observation): [what: string, holders: Holder[]][] {
  const caOn = (host: string, isIt: (path: string) => boolean): Holder => {
    const found = factsOf(observation, host)?.certificates.filter(({ path }) => isIt(path)) ?? [];
    return { host, path: found[0]?.path ?? '', digests: found.flatMap(({ keyDigest }) => keyDigest ?? []) };
  };
  const servers = controlPlanesIn(observation);
  const named = (file: string): Holder[] =>
    servers.map(({ host }) => caOn(host, (path) => path.endsWith(`/${file}`) && !path.includes('/etcd/')));
  return [
    ...observation.clusters.map((cluster): [string, Holder[]] => [
      `certificate authority for ${nameOfCluster(cluster)}`,
      memberEtcds(observation, cluster).map(({ host, settings }) =>
        caOn(host, (path) => path === settings['trusted-ca-file']),
      ),
    ]),
    ['Kubernetes certificate authority', named('ca.crt')],
    ['front-proxy certificate authority', named('front-proxy-ca.crt')],
    [
      'service account key',
      servers.map(({ host, certificatesDir, keys }) => ({
        host,
        path: `${certificatesDir}/sa.pub`,
        digests: keys?.serviceAccount ? [keys.serviceAccount] : [],
      })),
    ],
  ];
}
