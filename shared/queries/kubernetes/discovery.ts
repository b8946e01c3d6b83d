import type { Observation } from '../../model/assessment';
import { DISCOVERY_FILE } from '../../model/kubernetes';
import { nodesIn, storedIn } from './nodes';

export interface MissingDiscovery {
  host: string;
  path: string;
  /** The JoinConfigurations on that host that name the file. */
  validate: string[];
}

/** Nodes whose JoinConfiguration names a discovery file that they lack, or will once Kubespray writes it again. */
export function missingDiscoveryFiles(observation: Pick<Observation, 'hosts'>): MissingDiscovery[] {
  const fallback = storedIn(observation)?.anonymousAccess === false ? DISCOVERY_FILE : null;
  return nodesIn(observation).flatMap(({ host, joinFiles, usableDiscoveryFiles }) => {
    const path = joinFiles
      .map(({ discoveryFile }) => discoveryFile ?? fallback)
      .find((file) => file && !usableDiscoveryFiles.includes(file));
    const validate = joinFiles.filter(({ discoveryFile }) => discoveryFile === path).map((file) => file.path);
    return path ? { host, path, validate } : [];
  });
}
