import type { HostFacts, ManifestFacts } from '../../model';
import { fileNameOf } from '../../paths';
import { agree, listOf } from '../../words';
import type { RuleAbout } from '../rule';
import { followsFrom } from '../symptoms';
import { controlPlaneDown } from './control-plane-down';

/** All the spare copies on one host. They are moved out together. */
export interface SpareManifests {
  host: string;
  paths: string[];
  /** The pods that may run otherwise than their real manifest says. */
  changedPods: string[];
}

/** The pods that several files define. The real manifest is the one that is named after its pod. */
function duplicatesOn({ system }: HostFacts): { real: ManifestFacts; copies: ManifestFacts[] }[] {
  const manifests = system?.manifests ?? [];
  return [...new Set(manifests.map(({ pod }) => pod))].flatMap((pod) => {
    const files = manifests.filter((manifest) => manifest.pod === pod);
    const named = (ending: string): ManifestFacts | undefined =>
      files.find(({ path }) => fileNameOf(path) === pod + ending);
    const real = named('.yaml') ?? named('.yml');
    return real && files.length > 1 ? { real, copies: files.filter((file) => file !== real) } : [];
  });
}

function changedPodsOn(facts: HostFacts): string[] {
  return duplicatesOn(facts)
    .filter(({ real, copies }) => copies.some(({ checksum }) => checksum !== real.checksum))
    .map(({ real }) => real.pod);
}

export const duplicateManifest: RuleAbout<'duplicate-manifest', SpareManifests> = {
  id: 'duplicate-manifest',
  find: ({ hosts }) =>
    hosts.flatMap((facts) => {
      const [host, duplicates] = [facts.name, duplicatesOn(facts)];
      const paths = duplicates.flatMap(({ copies }) => copies.map(({ path }) => path));
      const subjects = [{ host, paths, changedPods: changedPodsOn(facts) }];
      return duplicates.map(({ real, copies }) => ({
        subjects,
        severity: 'problem',
        hosts: [host],
        summary: `On ${host}, the kubelet may run ${listOf(copies.map(({ path }) => fileNameOf(path)))} in place of ${fileNameOf(real.path)}.`,
        evidence: copies.map(({ path, checksum }) => {
          const likeness = checksum === real.checksum ? 'is the same as' : 'differs from';
          return { host, text: `${path} also defines ${real.pod}, and ${likeness} the real file.` };
        }),
        repair: `Move the ${agree(copies, 'copy', 'copies')} out of the manifests directory.`,
      }));
    }),
  explains(symptom, cause, observation) {
    const pods = observation.hosts.filter(({ name }) => cause.hosts.includes(name)).flatMap(changedPodsOn);
    const isBlamed = pods.some((pod) => pod === 'etcd' || symptom.rule === controlPlaneDown);
    return isBlamed && followsFrom(symptom, cause, observation);
  },
};
