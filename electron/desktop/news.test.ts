import { expect, it } from 'vitest';
import type { EventBody } from '../../shared/journal/events';
import { foldJournal } from '../../shared/journal/fold';
import { lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { aCluster, secondsIn } from '../../shared/testing/scenario';
import { newsOf } from './news';

function newsAfter(...more: EventBody[]): string | null {
  const events = [...lostQuorumJournal(), ...more.map((body) => ({ ...body, at: secondsIn(900) }))];
  return newsOf(events.at(-1)!, foldJournal(events));
}

const ended = { type: 'pass-ended', outcome: 'recovered', problem: null } as const;

it('says that a recovery has clean-up open', () => {
  expect(newsAfter()).toBe('The cluster is recovered. The clean-up is open, with 2 steps left.');
});

it('calls neither an undo nor a clean-up a recovery', () => {
  const clusters = [aCluster({ n1: 'unreachable', n2: 'running', n3: 'unreachable' })];
  expect(newsAfter({ type: 'pass-started', kind: 'undo' }, { type: 'observed', clusters, watched: true }, ended)).toBe(
    'The changes were undone. Quorum lost.',
  );
  expect(newsAfter({ type: 'pass-started', kind: 'resume' }, ended)).toBe('The clean-up is open, with 2 steps left.');
});
