import { verdictOf } from '../../shared/diagnosis/verdict';
import type { Assessment, Plan } from '../../shared/model';
import type { Indicator } from '../components/Status';
import { outcomeIndicators, verdictIndicators } from '../components/indicators';

interface Heading {
  verdict: Indicator;
  title: string;
  lead?: string;
}

/** The headline is about the hosts alone. Its "nothing to repair" gives way to an unfinished run, and to a plan. */
export function headingOf(assessment: Assessment, isUnfinished: boolean, plan: Plan | null): Heading {
  const { headline, inventory } = assessment;
  const isHealthy = verdictOf(assessment) === 'healthy';
  const verdict = verdictIndicators[verdictOf(assessment)];
  if (isUnfinished) {
    const title = `A run on ${inventory.name} did not finish`;
    const lead = 'Every member serves, but the run has steps left.';
    return isHealthy ? { verdict: outcomeIndicators.unfinished, title, lead } : { verdict, title, lead: headline };
  }
  if (isHealthy && plan)
    return { verdict, title: 'The cluster is healthy', lead: `A plan is ready all the same: ${plan.title}.` };
  const [, title = headline, lead] = /^(.+?\.)\s+(.+)$/s.exec(headline) ?? [];
  return { verdict, title, lead };
}
