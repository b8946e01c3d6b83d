import type { ManifestFacts } from '../../shared/model';
import { sh, shellFunction, type Script } from '../host';

const LIST_MANIFESTS = shellFunction('manifests.sh', 'list_manifests');

export const printManifests = (folder: string): Script => sh`${LIST_MANIFESTS} ${folder}`;

export function parseManifests(output: string): ManifestFacts[] {
  return [...output.matchAll(/^(\S+) (\S*) (\/.+)$/gm)].map(([, pod = '', checksum = '', path = '']) => ({
    path,
    pod,
    checksum,
  }));
}
