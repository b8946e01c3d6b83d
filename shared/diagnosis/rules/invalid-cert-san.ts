import { hostsOf } from '../../queries/etcd';
import { badSansIn, configurationsIn } from '../../queries/kubernetes/sans';
import { listOf } from '../../words';
import type { Rule } from '../rule';

export const invalidCertSan: Rule<'invalid-cert-san'> = {
  id: 'invalid-cert-san',
  find: (observation) =>
    badSansIn(observation).map(({ name, problem, sources, corrected }) => {
      const copies = configurationsIn(observation).filter(({ certSans }) => certSans.includes(name));
      const instead = corrected.length > 0 ? `Write ${listOf(corrected)} instead` : 'Leave it out';
      return {
        severity: 'warning',
        hosts: hostsOf([...sources, ...copies]),
        summary: `kubeadm rejects ${JSON.stringify(name)} as a name for the API server's certificate: it ${problem}.`,
        evidence: [
          ...sources.map(({ host, text }) => ({ host, text })),
          ...copies.map(({ host, place }) => ({ host, text: `It is in apiServer.certSANs of ${place}.` })),
        ],
        repair: `${instead}, before a control-plane host joins or Kubespray runs.`,
      };
    }),
};
