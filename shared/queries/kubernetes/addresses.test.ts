import fc from 'fast-check';
import { expect, it } from 'vitest';
import { diffsFor, readdress, toHolder } from './addresses';

const lists = [
  { from: ['192.0.2.1', 'node1'], to: { name: 'node4', address: '192.0.2.4' } },
  { from: ['192.0.2.2'], to: null },
  { from: ['2001:db8::1'], to: { name: 'node6', address: '2001:db8::6' } },
];
const moves = {
  endpoint: { from: ['192.0.2.1', 'node1', '2001:db8::1'], to: '192.0.2.3:6443' },
  etcd: lists,
  apiServers: lists,
};

const CASES = [
  ['    server: https://192.0.2.1:6443', '    server: https://192.0.2.3:6443'],
  ['    server: "https://NODE1:6443" # old', '    server: "https://192.0.2.3:6443" # old'],
  ['  "server": "https://[2001:db8::1]:6443",', '  "server": "https://192.0.2.3:6443",'],
  ['\tserver:\thttps://192.0.2.1:6443', '\tserver:\thttps://192.0.2.3:6443'],
  ['controlPlaneEndpoint: "192.0.2.1:6443"', 'controlPlaneEndpoint: "192.0.2.3:6443"'],
  ['controlPlaneEndpoint: node1', 'controlPlaneEndpoint: 192.0.2.3:6443'],
  [
    '    - --etcd-servers=https://192.0.2.1:2379,https://192.0.2.2:2379,https://192.0.2.10:2379',
    '    - --etcd-servers=https://192.0.2.4:2379,https://192.0.2.10:2379',
  ],
  [
    '    - --etcd-servers-overrides=/events#https://192.0.2.2:2383;https://192.0.2.1:2383',
    '    - --etcd-servers-overrides=/events#https://192.0.2.4:2383',
  ],
  [
    '    value: "/events#https://192.0.2.1:2383;https://192.0.2.3:2383"',
    '    value: "/events#https://192.0.2.4:2383;https://192.0.2.3:2383"',
  ],
  ['    - "https://[2001:db8::1]:2379"', '    - "https://[2001:db8::6]:2379"'],
  ['    server 192.0.2.1:6443;', '    server 192.0.2.4:6443;'],
  [
    '  server node1 192.0.2.1:6443 check check-ssl verify none',
    '  server node4 192.0.2.4:6443 check check-ssl verify none',
  ],
];
const UNTOUCHED = [
  '    server: https://192.0.2.10:6443',
  '    server: https://node10:6443',
  '    # server 192.0.2.1:6443;',
  '  advertiseAddress: 192.0.2.1',
  '  - 192.0.2.1',
  '    client-key-data: c2VjcmV0',
  '',
];

it.each(CASES)('rewrites %s', (before, after) => {
  expect(readdress(before, moves)).toBe(after);
  expect(readdress(`\uFEFF${before}\r\n`, moves)).toBe(`\uFEFF${after}\r\n`);
});

it.each(UNTOUCHED)('leaves %j', (line) => expect(readdress(line, moves)).toBe(line));

it('drops an entry whose host has no successor, or whose successor is listed', () => {
  const upstreams = (...last) => last.map((number) => `server 192.0.2.${number}:6443;\n`).join('');
  expect(readdress(upstreams(1, 2, 3, 4), moves)).toBe(upstreams(3, 4));
});

it.each(['- --etcd-servers=https://192.0.2.2:2379', 'server 192.0.2.2:6443;'])('never empties a list: %s', (line) => {
  expect(readdress(line, moves)).toBe(line);
});

it('quotes an IPv6 endpoint where YAML would take it for a list', () => {
  const toSix = { ...moves, endpoint: { from: ['node1'], to: '[2001:db8::3]:6443' } };
  expect(readdress('controlPlaneEndpoint: node1:6443', toSix)).toBe('controlPlaneEndpoint: "[2001:db8::3]:6443"');
});

it('makes just the change that the plan showed, once, and keeps secrets out of the facts', () => {
  const line = fc.constantFrom(...CASES.flat(), ...UNTOUCHED, 'server 192.0.2.2:6443;', '- https://192.0.2.2:2379');
  const property = fc.property(fc.array(line), (lines) => {
    const text = lines.join('\n');
    const holder = toHolder('file', text);
    const after = readdress(text, moves);
    const diff = diffsFor([holder], moves)[0]?.lines ?? [];
    const signed = (sign) => diff.filter((one) => one[0] === sign).map((one) => one.slice(1));
    expect([...after.split('\n'), ...signed('-')].filter(Boolean).sort()).toEqual(
      [...lines, ...signed('+')].filter(Boolean).sort(),
    );
    expect(readdress(after, moves)).toBe(after);
    expect(holder.lines.join()).not.toContain('c2VjcmV0');
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
