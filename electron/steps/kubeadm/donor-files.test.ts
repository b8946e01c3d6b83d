import { expect, it } from 'vitest';
import { isShared, pathsToCopy } from './donor-files';

const mounts = [
  '/etc/kubernetes/ssl',
  '/etc/ssl/etcd/ssl',
  '/etc/ssl/certs',
  '/etc/kubernetes/audit-policy',
  '/var/log/audit',
];
const flags = {
  'etcd-cafile': '/etc/ssl/etcd/ssl/ca.pem',
  'etcd-keyfile': '/etc/ssl/etcd/ssl/node-n1-key.pem',
  'oidc-ca-file': '/etc/ssl/certs/company.pem',
  'audit-log-path': '/var/log/audit/audit.log',
};

it("carries what is mounted or named, but not the system's folders, logs or etcd's authority key", () => {
  const manifest = {
    flags: new Map(Object.entries(flags)),
    mounts: mounts.map((path) => ({ hostPath: path, mountPath: path })),
  };
  expect(pathsToCopy([manifest as never], '/etc/kubernetes/ssl')).toEqual([
    ...['/etc/kubernetes/ssl', '/etc/kubernetes/audit-policy', '/etc/ssl/etcd/ssl/ca.pem'],
    ...['/etc/ssl/etcd/ssl/node-n1-key.pem', '/etc/ssl/certs/company.pem', '/etc/kubernetes/patches'],
  ]);
});

it.each([
  ['/etc/kubernetes/ssl/secrets_encryption.yaml', true, true],
  ['/etc/kubernetes/kubescheduler-config.yaml', true, true],
  ['/etc/kubernetes/webhook.conf', true, true],
  ['/etc/kubernetes/pki/etcd/ca.key', true, true],
  ['/etc/kubernetes/pki/apiserver-etcd-client.key', false, true],
  ['/etc/kubernetes/pki/apiserver.key', false, false],
  ['/etc/kubernetes/scheduler.conf', false, false],
  ['/etc/kubernetes/manifests/kube-apiserver.yaml', false, false],
])('%s is shared: stacked %s, apart %s', (path, stacked, apart) => {
  expect([isShared(path, true), isShared(path, false)]).toEqual([stacked, apart]);
});
