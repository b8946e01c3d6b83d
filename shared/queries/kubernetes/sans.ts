import { findBadSans, inventorySans, type BadSan } from '../../kubeadm';
import { CONFIG_MAPS, KUBEADM_FILE, type ConfigurationFacts, type Observation } from '../../model';
import { factsOf } from '../etcd';
import { controlPlanesIn, storedIn } from './nodes';

interface ConfigurationCopy extends ConfigurationFacts {
  /** Null for the ConfigMap. */
  host: string | null;
  place: string;
}

/** Every copy of the ClusterConfiguration that was seen, the cluster's own first. */
export function configurationsIn(observation: Observation): ConfigurationCopy[] {
  const stored = storedIn(observation)?.configuration;
  const files = controlPlanesIn(observation).flatMap(({ host, configuration }) =>
    configuration ? { ...configuration, host, place: `${host}:${KUBEADM_FILE}` } : [],
  );
  return [...(stored ? [{ ...stored, host: null, place: `the ConfigMap ${CONFIG_MAPS.kubeadm}` }] : []), ...files];
}

/**
 * The names that kubeadm would reject: in its configuration, or on their way there at the next Kubespray run.
 * `arriving` are hosts that are about to join the control plane.
 */
export function badSansIn(observation: Observation, arriving: string[] = []): BadSan[] {
  const copies = configurationsIn(observation);
  const hosts = [...controlPlanesIn(observation).map(({ host }) => host), ...arriving].flatMap((name) => {
    const line = factsOf(observation, name)?.nodeSoftware?.hostsLine;
    return line
      ? { name, hostsFile: '\n'.repeat(line.number - 1) + line.text, fullName: line.text.split(/\s+/)[1] ?? '' }
      : [];
  });
  const usesKubespray = copies.some(({ host }) => host !== null);
  const names = [
    ...copies.flatMap(({ certSans }) => certSans),
    ...inventorySans(observation.inventory),
    ...(usesKubespray ? hosts.map(({ fullName }) => fullName) : []),
  ];
  return findBadSans(names, observation.inventory, hosts);
}
