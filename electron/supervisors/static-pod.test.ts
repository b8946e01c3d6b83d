import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { editFlags, parseManifest } from '../../shared/formats/pod-manifest';
import { parseStaticPod } from './static-pod-detect';

const MANIFEST = `apiVersion: v1
kind: Pod
spec:
  containers:
  - command:
    - etcd
    # Set by hand.
    - --name=n1
    - --data-dir=/var/lib/etcd
    - --cert-file
    - /pki/server.crt
    - --auth-token=jwt,sign-method=secret
    env:
    - name: ETCD_QUOTA_BACKEND_BYTES
      value: "8000"
    image: registry.k8s.io/etcd:3.5.16-0
    name: etcd
    volumeMounts:
    - mountPath: /var/lib/etcd
      name: data
    - mountPath: /pki
      name: certs
  volumes:
  - hostPath:
      path: /srv/restored/
    name: data
  - hostPath:
      path: /etc/kubernetes/pki/etcd
    name: certs
`;
const detect = (seen) =>
  parseStaticPod({ manifest: MANIFEST, state: '', pids: '', copies: '', forcingCopies: '', other: '', ...seen });

describe('detection', () => {
  it.each([MANIFEST, `\uFEFF${MANIFEST.replaceAll('\n', '\r\n')}`, `---\n${MANIFEST}`, `${MANIFEST}---\n`])(
    'gives paths as the host has them',
    async (manifest) => {
      expect((await detect({ manifest })).installed[0].settings).toEqual({
        name: 'n1',
        'data-dir': '/srv/restored',
        'cert-file': '/etc/kubernetes/pki/etcd/server.crt',
        'quota-backend-bytes': '8000',
      });
    },
  );

  it('finds a force flag, also in a copy of the manifest', async () => {
    const manifest = MANIFEST.replace('- etcd\n', '- etcd\n    - --force-new-cluster\n');
    expect((await detect({ manifest, forcingCopies: '/m/etcd.bak' })).installed[0].forceFlagIn).toEqual([
      '/etc/kubernetes/manifests/etcd.yaml',
      '/m/etcd.bak',
    ]);
  });

  it.each([
    [{ other: 'k3s' }, 'k3s'],
    [{ manifest: MANIFEST.replace('- etcd\n', '- /bin/sh\n') }, 'that kubeadm did not write'],
    [{ manifest: MANIFEST.replace('--data-dir=/var/lib', '--data-dir=/unmounted') }, 'that kubeadm did not write'],
    [{ manifest: '', copies: '/m/etcd.yml' }, 'whose manifest is not'],
  ])('names what it cannot drive', async (seen, name) => {
    expect(await detect(seen)).toEqual({ installed: [], unsupported: expect.stringContaining(name) });
  });

  it('does not quote a manifest that it cannot read', async () => {
    await expect(detect({ manifest: 'spec: [secret' })).rejects.toThrow(
      /^\/etc\/kubernetes\/manifests\/etcd.yaml is not a valid Pod manifest[^[]*$/,
    );
  });
});

describe('editing flags', () => {
  it('changes only their lines', () => {
    const expected = MANIFEST.replace('--name=n1', '--name=n4')
      .replace('    - --cert-file\n    - /pki/server.crt\n', '')
      .replace('    env:', '    - --initial-cluster-state=existing\n    env:');
    expect(editFlags(MANIFEST, { name: 'n4', 'cert-file': null, 'initial-cluster-state': 'existing' })).toBe(expected);
  });

  it('reads back what it wrote, and a second edit changes nothing', () => {
    const changes = fc.dictionary(fc.constantFrom('name', 'cert-file', 'initial-cluster'), fc.option(fc.string()));
    const property = fc.property(changes, (wanted) => {
      const edited = editFlags(MANIFEST, wanted);
      const { flags } = parseManifest(edited, 'test');
      for (const [flag, value] of Object.entries(wanted)) expect(flags.get(flag) ?? null).toBe(value);
      expect(editFlags(edited, wanted)).toBe(edited);
    });
    fc.assert(property, { seed: 3, numRuns: 50 });
  });
});
