import { expect, test } from 'vitest';
import { parseLook } from './look';
import { pictureOf } from './picture';

const header = (id) => `"header":{"cluster_id":"1","member_id":"${id}","revision":"7"}`;
const answering = (id, hasRead) =>
  parseLook(`data\n{${header(id)},"version":"3.5.16","leader":"1"}\n${hasRead ? `{${header(id)}}` : ''}\nrunning`);

function picture(...seen) {
  const sightings = seen.map((one, at) => ({
    member: { id: `${at + 1}`, name: `n${at + 1}`, peerUrls: [], clientUrls: [], isLearner: false },
    ...{ host: `n${at + 1}`, look: null, misses: 0, isCutOff: false, probe: null, ...one },
  }));
  const { quorum, members } = pictureOf('main', '1', sightings);
  return [quorum, ...members.map(({ state }) => state)].join(' ');
}

test('a voter that its peer does not reach either takes the quorum with it', () => {
  const seen = picture({ look: answering(1, false), misses: 1 }, { probe: { answer: 'silent' } });
  expect(seen).toBe('lost running unreachable');
});

test('a broken VPN, a slow link and one failed read are no lost quorum', () => {
  expect(picture({ isCutOff: true }, { isCutOff: true })).toBe('unknown unreachable unreachable');
  expect(picture({ look: answering(1, true) }, { probe: { answer: 'answers' } })).toBe('held serving alive-to-peers');
  const missing = (misses) => [1, 2].map((id) => ({ look: answering(id, false), misses }));
  expect([picture(...missing(1)), picture(...missing(2))]).toEqual(['unknown running running', 'lost running running']);
});

test("an error, a cut answer and another member's read prove nothing", () => {
  expect(parseLook('{"error":"no leader","code":14}\n{"header":{"clu')).toMatchObject({ hasRead: false, status: null });
  expect(picture({ look: answering(9, true) })).toBe('lost stray');
});
