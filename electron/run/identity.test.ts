import { expect, test } from 'vitest';
import { aSurvey } from '../../shared/testing/survey';
import { whyWrongMachine } from './identity';

// They are clones: all have one installation.
const hosts = aSurvey({ n1: 'up', n2: 'up', n3: 'unreachable', n4: 'spare' });
const [n1, n2, , n4] = hosts.map(({ system }) => system!);
const rebooted = (machine, fields = {}) => ({ ...machine, boot: 'a later boot', ...fields });
const stranger = rebooted(n1, { hostname: 'n9', addresses: ['192.0.2.19'] });

test.each([
  ['n1', 'itself', n1, undefined],
  ['n1', 'itself, rebooted', rebooted(n1), undefined],
  ['n1', 'itself, at a new address', rebooted(n1, { addresses: ['192.0.2.99'] }), undefined],
  ['n1', 'itself, reinstalled', rebooted(n1, { installation: 'new', leftovers: n4.leftovers }), undefined],
  ['n1', 'another installation with data, in its place', rebooted(n1, { installation: 'new' }), 'other-machine'],
  ['n1', 'a clone', n2, 'same-machine'],
  ['n1', 'a clone that has taken its address', { ...n2, addresses: n1.addresses }, 'same-machine'],
  ['n1', 'a rebooted clone', rebooted(n2), 'same-machine'],
  ['n1', 'a clone that was never seen', stranger, 'other-machine'],
  ['n3', 'a machine that was never seen', stranger, undefined],
  ['n3', 'the spare', rebooted(n4), 'same-machine'],
])('%s leads to %s', (name, _, now, cause) => {
  expect(whyWrongMachine(hosts, name, now, [])?.cause).toBe(cause);
});

test("an earlier release's journal tells machines by their names and addresses", () => {
  const old = JSON.parse(
    JSON.stringify(hosts, (key, value) => (/^(boot|installation)$/.test(key) ? undefined : value)),
  );
  const causes = [n1, n2, stranger].map((now) => whyWrongMachine(old, 'n1', now, [])?.cause);
  expect(causes).toEqual([undefined, 'same-machine', 'other-machine']);
});
