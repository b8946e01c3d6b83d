import { changedPods, duplicatesOn } from '../../queries/kubernetes/duplicates';
import { fileNameOf } from '../../paths';
import { agree, listOf } from '../../words';
import { evidence, followsFrom, type Rule } from '../rule';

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
    const pods = observation.hosts.filter(({ name }) => cause.hosts.includes(name)).flatMap(changedPods);
    const isBlamed = pods.some((pod) => pod === 'etcd' || symptom.id === 'control-plane-down');
    return isBlamed && followsFrom(symptom, cause, observation);
  },
};
