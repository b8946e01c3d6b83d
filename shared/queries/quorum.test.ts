import fc from 'fast-check';
import { expect, it } from 'vitest';
import { aMember } from '../testing/scenario';
import { project } from './quorum';

const members = fc
  .array(fc.boolean(), { minLength: 1, maxLength: 9 })
  .map((learners) => learners.map((isLearner, at) => aMember(`n${at + 1}`, 'serving', { isLearner })));

it('needs a strict majority of the voters that there are after the change', () => {
  const change = fc.constantFrom('remove', 'promote', 'pause' as const);
  const property = fc.property(members, fc.nat(), change, (listed, pick, kind) => {
    const subject = listed[pick % listed.length];
    const others = listed.filter((member) => member !== subject && !member.isLearner);
    const stillVotes = kind === 'promote' || (kind === 'pause' && !subject.isLearner);
    const { candidates, needed } = project(listed, { kind, peerUrls: subject.peerUrls });
    const voters = others.length + Number(stillVotes);
    expect([2 * needed > voters, 2 * (needed - 1) > voters]).toEqual([true, false]);
    expect(new Set(candidates)).toEqual(new Set(kind === 'promote' ? [...others, subject] : others));
  });
  fc.assert(property, { seed: 2380 });
});

it('matches a URL exactly', () => {
  const listed = [aMember('n1'), aMember('n2'), aMember('n100')];
  expect(project(listed, { kind: 'remove', peerUrls: ['https://192.0.2.11:2380'] }).candidates).toEqual(
    listed.slice(1),
  );
});
