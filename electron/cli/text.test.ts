import { expect, test } from 'vitest';
import { foldJournal } from '../../shared/journal/fold';
import { lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { secondsIn } from '../../shared/testing/scenario';
import { outcomeText } from './text';

const afterFailed = (kind) =>
  outcomeText(
    foldJournal([
      ...lostQuorumJournal(),
      { type: 'pass-started', kind, at: secondsIn(100) },
      { type: 'pass-ended', outcome: 'failed', problem: null, at: secondsIn(101) },
    ]),
  );

test('a failure names only the commands that can follow it', () => {
  expect(afterFailed('resume')).toMatch(/^The clean-up .* The run stays recovered/);
  expect(afterFailed('undo')).toMatch(/^The undo failed[^]*\$ requorum undo [^]*\$ requorum recover/);
  expect(afterFailed('undo')).not.toContain('Go on from here');
});
