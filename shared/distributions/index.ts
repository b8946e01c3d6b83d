import { RequorumError } from '../errors';
import { knownSettings, type Instance } from '../model';
import type { Configuration, Distribution, Launch } from './distribution';
import { kubeadm } from './kubeadm';
import { kubespray } from './kubespray';
import { plain } from './plain';

export const DISTRIBUTIONS: readonly Distribution[] = [kubespray, kubeadm, plain];

export function distributionOf({ install }: Pick<Instance, 'install'>): Distribution {
  const known = DISTRIBUTIONS.find(({ name }) => name === install.distribution);
  if (known) return known;
  throw new RequorumError('input', `This Requorum does not know "${install.distribution}".`, 'Upgrade it.');
}

/** Asks each distribution in turn. Null if none would start etcd like this. */
export async function recognise(launch: Launch): Promise<(Configuration & { distribution: string }) | string | null> {
  for (const distribution of DISTRIBUTIONS) {
    const found = await distribution.recognise(launch);
    if (typeof found === 'string') return found;
    if (found) return { ...found, distribution: distribution.name, settings: knownSettings(found.settings) };
  }
  return null;
}
