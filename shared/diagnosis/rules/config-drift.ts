import type { Difference } from '../../kubeadm';
import { compareClusterWide } from '../../kubeadm/cluster-wide';
import { directoryOf } from '../../queries/kubernetes/directory';
import { configurationsIn } from '../../queries/kubernetes/sans';
import { countOf, listOf } from '../../words';
import type { Detection, Rule } from '../rule';

/** Under Kubespray each host's copy names its own etcd client certificate, and the ConfigMap the first host's. */
function isOwnCertificate({ path, left, right }: Difference): boolean {
  const withoutHost = (file: string): string => file.replace(/\/node-[^/]+\.pem/, '');
  return /etcd\.external\.(cert|key)File$/.test(path) && withoutHost(left) === withoutHost(right);
}

export const configDrift: Rule<'config-drift'> = {
  id: 'config-drift',
  find(observation) {
    const copies = configurationsIn(observation);
    const [reference, ...others] = copies;
    if (!reference) return [];
    const { addressesOf } = directoryOf(observation);
    // Kubespray writes each host's own address into its copy.
    const hostNames = observation.inventory.hosts
      .filter(({ name, roles }) => roles.includes('control-plane') || copies.some(({ host }) => host === name))
      .flatMap(({ name }) => [name, ...addressesOf(name)]);
    const byDifference = new Map<string, { hosts: string[]; lines: string[] }>();
    for (const { host, fields } of others) {
      const lines = compareClusterWide(reference.fields, fields, hostNames)
        .filter((one) => !isOwnCertificate(one))
        .map(({ path, left, right }) => `${path}: ${right}, against ${left}`);
      const group = byDifference.get(lines.join()) ?? { hosts: [], lines };
      if (host && lines.length > 0) byDifference.set(lines.join(), { lines, hosts: [...group.hosts, host] });
    }
    return [...byDifference.values()].map(({ hosts, lines }): Detection => ({
      severity: 'warning',
      hosts,
      summary: `The kubeadm configuration on ${listOf(hosts)} differs from ${reference.place} in ${countOf(lines.length, 'field')}.`,
      evidence: lines.map((line) => ({ host: hosts[0] ?? null, text: line })),
      repair: 'Decide which is right, and bring the other into line. A host that joins gets what the ConfigMap says.',
    }));
  },
};
