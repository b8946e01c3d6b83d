import { describe, expect, it } from 'vitest';
import type { Decision } from '../../shared/model';
import { anAssessment, aPlan } from '../../shared/testing/scenario';
import { preselect, withGone, withoutOutdatedConsent } from './answers';

const asking = (...decisions: Partial<Decision>[]) => aPlan([], { decisions: decisions as Decision[] });
const losing = (advice: string) => asking({ kind: 'accept-data-loss', advice });

it('preselects only hosts that are marked broken and have a replacement', () => {
  const { inventory } = anAssessment({ n1: 'unreachable', n2: 'unreachable', n3: 'unreachable' });
  for (const host of inventory.hosts) host.markedBroken = host.name !== 'n2';
  const plan = asking(
    { kind: 'gone', host: 'n1', recommended: 'n4' },
    { kind: 'gone', host: 'n2', recommended: 'n5' },
    { kind: 'gone', host: 'n3', recommended: null },
    { kind: 'confirm-off', hosts: ['n1', 'n2', 'n3'] },
  );
  expect(preselect(plan, inventory)).toEqual([{ host: 'n1', replacement: 'n4' }]);
});

it('gives a host one fate, which can be taken back', () => {
  const removed = withGone(withGone({ gone: [] }, 'n1', 'n4'), 'n1', null);
  expect(removed.gone).toEqual([{ host: 'n1', replacement: null }]);
  expect(withGone(removed, 'n1', undefined).gone).toEqual([]);
});

describe('consent', () => {
  const off = (...hosts: string[]) => asking({ kind: 'confirm-off', hosts });

  it('that hosts are off does not spread to another host', () => {
    const choices = { gone: [], confirmOff: true };
    expect(withoutOutdatedConsent(choices, off('n1', 'n2'), off('n2', 'n1'))).toBe(choices);
    expect(withoutOutdatedConsent(choices, off('n1', 'n2'), off('n1', 'n3')).confirmOff).toBeUndefined();
  });

  it('to lose data does not pass to another loss', () => {
    const choices = { gone: [], acceptDataLoss: true };
    expect(withoutOutdatedConsent(choices, losing('10 revisions'), losing('10 revisions'))).toBe(choices);
    expect(
      withoutOutdatedConsent(choices, losing('10 revisions'), losing('900 revisions')).acceptDataLoss,
    ).toBeUndefined();
  });
});
