import { labelOf } from '../queries/etcd';
import type { Instance } from '../model/instance';
import type { Case } from './cases';
import type { Draft } from './draft';
import { planPromotion } from './grow';

/** Finishes a join that broke off. etcd takes one learner at a time, so this comes before any other join. */
export function promoteLearners(draft: Draft, found: Case, via: Instance, after: string[]): string[] {
  return found.intact
    .filter(({ isLearner }) => isLearner)
    .reduce((previous, learner) => {
      draft.act('repair', `promote ${labelOf(learner)}`);
      return planPromotion(draft, found, via, learner.instance, previous);
    }, after);
}
