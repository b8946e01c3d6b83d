import { expect, it } from 'vitest';
import { SessionFeed } from '../../electron/api/session-feed';
import { lostQuorum, lostQuorumJournal } from '../../shared/testing/lost-quorum';
import { receive } from './notices';
import { initialWizard } from './store';

const { assessment, choices, plan } = lostQuorum;
const start = lostQuorumJournal().slice(0, 3);

function watch(feed: SessionFeed) {
  const page = { state: initialWizard };
  feed.watch((notices) => {
    page.state = notices.reduce(receive, page.state);
  });
  return page;
}

it('a long run reaches a watching page and a reloaded one whole', () => {
  const feed = new SessionFeed();
  const watching = watch(feed);
  const texts = Array.from({ length: 9000 }, (_, index) => String(index));
  for (const event of start) feed.addEvent(event);
  for (const text of texts)
    feed.addEvent({ type: 'log', at: '', step: 'etcd/stop/n2', host: null, kind: 'info', text });
  for (const { state } of [watch(feed), watching]) {
    expect([state.view, state.ready]).toEqual([{ screen: 'run', recorded: null }, true]);
    expect(state.run?.log.map(({ text }) => text)).toEqual(texts);
  }
});

it('a run spends the diagnosis and the answers', () => {
  const feed = new SessionFeed();
  feed.update({ inventory: assessment.inventory, assessment, choices, plan });
  const page = watch(feed);
  expect(page.state.draft.choices).toEqual(choices);
  feed.addEvent(start[0]);
  feed.flush();
  expect([page.state.session.assessment, page.state.draft.choices]).toEqual([null, { gone: [] }]);
});

it('a reload keeps a diagnosis and answers that are newer than the run', () => {
  const feed = new SessionFeed();
  for (const event of lostQuorumJournal()) feed.addEvent(event);
  feed.update({ inventory: assessment.inventory, assessment, choices, plan });
  const { view, session, draft, run } = watch(feed).state;
  expect([view, session.assessment, draft.choices]).toEqual([{ screen: 'choose' }, assessment, choices]);
  expect(run?.outcome).toBe('recovered');
});

it('answers stay with their cluster', () => {
  const patch = (state, connect) => receive(state, { kind: 'session', patch: { connect, assessment: null } });
  const answered = {
    ...patch(initialWizard, { inventory: '/a' }),
    ...{
      draft: { choices, plan, status: { kind: 'ready' } },
      view: { screen: 'review' },
      dialog: { kind: 'connection' },
    },
  };
  expect(patch(answered, { inventory: '/a', user: 'ops' }).draft.choices).toEqual(choices);
  for (const other of [{ inventory: '/b' }, { host: 'n1' }, null]) {
    const { draft, view, dialog } = patch(answered, other);
    expect([draft, view, dialog]).toEqual([initialWizard.draft, { screen: 'connect' }, null]);
  }
});
