import { expect, it } from 'vitest';
import { parseConfiguration } from '../../../shared/kubeadm';
import { withSans } from './cert-sans';

const fileWith = (list) => `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer:
  certSANs:${list}
# Kept.
clusterName:   "as written"
`;

it.each([
  ['\n  - good\n  - node1,', '\n  - "good"\n  - "*.b"'],
  ['\n      - "a_b"', '\n      - "good"\n      - "*.b"'],
  [' [good, "node1,"]', ' ["good","*.b"]'],
])('replaces only the list in %j', (before, after) => {
  for (const end of ['\n', '\r\n']) {
    const edited = withSans(fileWith(before).replaceAll('\n', end), 'test', ['good', '*.b']);
    expect(edited).toBe(fileWith(after).replaceAll('\n', end));
    expect(parseConfiguration(edited, 'test').certSans).toEqual(['good', '*.b']);
  }
});

it('can empty the list, and leaves a valid one alone', () => {
  expect(parseConfiguration(withSans(fileWith('\n  - a_b'), 'test', []), 'test').certSans).toEqual([]);
  expect(withSans(fileWith('\n  - fine'), 'test', ['other'])).toBe(fileWith('\n  - fine'));
});
