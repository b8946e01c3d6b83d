import type { Outcome } from './events';

/** As a title of the Run screen, and as a desktop notification. */
export const ENDINGS: Record<Outcome, string> = {
  healthy: 'The cluster is healthy',
  recovered: 'The cluster is recovered',
  partial: 'The run ended with work left to do',
  refused: 'The run was refused',
  failed: 'The run failed',
};

export function isSuccess(outcome: Outcome | null): boolean {
  return outcome === 'healthy' || outcome === 'recovered';
}
