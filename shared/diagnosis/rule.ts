import type { Evidence, Finding, Observation } from '../model/assessment';
import { factsOf } from './lookup';

export type Found = Pick<Finding, 'severity' | 'hosts' | 'summary' | 'evidence' | 'repair'> &
  Partial<Pick<Finding, 'cluster' | 'commands'>>;

export interface Rule {
  id: string;
  find(observation: Observation): Found[];
  /** Whether `symptom`, a finding of a later rule, follows from `cause` and should fold under it. */
  explains?(symptom: Finding, cause: Finding, observation: Observation): boolean;
}

export function evidence(observation: Observation, host: string | null, text: string): Evidence {
  return { host, text, observedAt: factsOf(observation, host)?.observedAt ?? null };
}
