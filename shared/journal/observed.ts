import type { EtcdCluster, MemberState } from '../model';
import type { RunState } from './fold';

/** The main cluster as it was last seen. `host` is null for a member whose host is not known. */
export interface Observed {
  at: string;
  quorum: EtcdCluster['quorum'];
  members: { host: string | null; name: string; state: MemberState; isLearner: boolean }[];
}

export function observedOf({ observedAt, clusters, assessment, steps }: RunState): Observed | null {
  // A run that began no step has only its diagnosis.
  const hasBegun = [...steps.values()].some(({ attempts }) => attempts.length > 0);
  const diagnosedAt = assessment.hosts
    .map((host) => host.observedAt)
    .sort()
    .at(-1);
  const at = observedAt ?? (hasBegun ? null : diagnosedAt);
  const main = clusters.find(({ key }) => key === 'main');
  if (!at || !main) return null;
  const members = main.members.map(({ host, name, state, isLearner }) => ({ host, name, state, isLearner }));
  return { at, quorum: main.quorum, members };
}
