import type { HostFacts, ManifestFacts } from '../../model/facts';
import { fileNameOf } from '../../model/instance';
import { agree, listOf } from '../../words';
import { evidence, followsFrom, type Rule } from '../rule';

export interface Duplicate {
  real: ManifestFacts;
  copies: ManifestFacts[];
}

/** The real manifest is the one that is named after its pod. */
export function duplicatesOn({ system }: HostFacts): Duplicate[] {
  const manifests = system?.manifests ?? [];
  return [...new Set(manifests.map(({ pod }) => pod))].flatMap((pod) => {
    const files = manifests.filter((manifest) => manifest.pod === pod);
    const named = (ending: string): ManifestFacts | undefined =>
      files.find(({ path }) => fileNameOf(path) === pod + ending);
    const real = named('.yaml') ?? named('.yml');
    return real && files.length > 1 ? { real, copies: files.filter((file) => file !== real) } : [];
  });
}

export const duplicateManifest: Rule = {
  id: 'duplicate-manifest',
  find: (observation) =>
    observation.hosts.flatMap((facts) =>
      duplicatesOn(facts).map(({ real, copies }) => ({
        severity: 'problem',
        hosts: [facts.name],
        summary: `On ${facts.name}, the kubelet may run ${listOf(copies.map(({ path }) => fileNameOf(path)))} in place of ${fileNameOf(real.path)}.`,
        evidence: copies.map(({ path, checksum }) => {
          const likeness = checksum === real.checksum ? 'is the same as' : 'differs from';
          return evidence(observation, facts.name, `${path} also defines ${real.pod}, and ${likeness} the real file.`);
        }),
        repair: `Move the ${agree(copies, 'copy', 'copies')} out of the manifests directory.`,
      })),
    ),
  explains(symptom, cause, observation) {
    const facts = observation.hosts.filter(({ name }) => cause.hosts.includes(name));
    const differing = facts
      .flatMap(duplicatesOn)
      .filter(({ real, copies }) => copies.some(({ checksum }) => checksum !== real.checksum));
    const isBlamed = ({ real }: Duplicate): boolean => real.pod === 'etcd' || symptom.id === 'control-plane-down';
    return differing.some(isBlamed) && followsFrom(symptom, cause, observation);
  },
};
