import { expect, test } from 'vitest';
import { lostQuorumJournal } from '../testing/lost-quorum';
import { foldJournal, openFollowUps } from './fold';

test('a follow-up that resumes names its run', () => {
  const state = foldJournal(lostQuorumJournal());
  const followUps = [{ host: 'n9', text: 'Tidy up.', command: 'requorum resume', urgent: false }];
  const commands = openFollowUps({ ...state, plan: { ...state.plan, followUps } }).map(({ command }) => command);
  expect(commands).toContain(`requorum resume ${state.run}`);
  expect(commands).toContain('systemctl disable --now etcd');
});

test('a backup that is reported again is listed once', () => {
  const journal = lostQuorumJournal();
  const backup = journal.find(({ type }) => type === 'backup');
  const elsewhere = { ...backup, host: 'n4' };
  expect(foldJournal([...journal, backup, elsewhere]).backups).toEqual([backup, elsewhere]);
});
