import type { HostFacts, ManifestFacts } from '../../model/facts';
import { fileNameOf } from '../../paths';

/** The pods that several files define. The real manifest is the one that is named after its pod. */
export function duplicatesOn({ system }: HostFacts): { real: ManifestFacts; copies: ManifestFacts[] }[] {
  const manifests = system?.manifests ?? [];
  return [...new Set(manifests.map(({ pod }) => pod))].flatMap((pod) => {
    const files = manifests.filter((manifest) => manifest.pod === pod);
    const named = (ending: string): ManifestFacts | undefined =>
      files.find(({ path }) => fileNameOf(path) === pod + ending);
    const real = named('.yaml') ?? named('.yml');
    return real && files.length > 1 ? { real, copies: files.filter((file) => file !== real) } : [];
  });
}

/** The pods that may run otherwise than their real manifest says. */
export function changedPods(facts: HostFacts): string[] {
  return duplicatesOn(facts)
    .filter(({ real, copies }) => copies.some(({ checksum }) => checksum !== real.checksum))
    .map(({ real }) => real.pod);
}
