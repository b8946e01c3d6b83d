import { createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { machine } from '../../drill/machine';
import { run, sh } from '../../host';
import { issueCertificates } from './issue';

test('a key is replaced only together with its certificate', async () => {
  const folder = mkdtempSync(`${tmpdir()}/issue-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const read = (name) => readFileSync(`${folder}/${name}`, 'utf8');
  await run(
    machine,
    sh`
      cd ${folder}; echo old >n4.key; echo old >n4.crt
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca -keyout ca.key -out ca.crt`,
  );
  const scope = {
    ...{ plan: { asideFolder: `${folder}/aside` }, step: { id: 'issue' }, shell: () => machine, ran() {} },
    ...{ run: (_, script) => run(machine, script), waitFor: (_, attempt) => attempt() },
  };
  const issue = (caKey) => {
    const signer = { host: 'n1', certFile: `${folder}/ca.crt`, keyFile: `${folder}/${caKey}` };
    const requests = [{ certFile: `${folder}/n4.crt`, keyFile: `${folder}/n4.key`, commonName: 'n4', signer }];
    return issueCertificates({ host: 'n4', requests, names: ['n4', '192.0.2.4'] }, scope).apply();
  };

  await expect(issue('absent.key')).rejects.toThrow('absent.key');
  expect([read('n4.key'), read('n4.crt')]).toEqual(['old\n', 'old\n']);

  await issue('ca.key');
  const certificate = new X509Certificate(read('n4.crt'));
  expect(certificate.checkPrivateKey(createPrivateKey(read('n4.key')))).toBe(true);
  expect([certificate.subject, certificate.subjectAltName]).toEqual(['CN=n4', 'DNS:n4, IP Address:192.0.2.4']);
  expect(statSync(`${folder}/n4.key`).mode & 0o777).toBe(0o600);
});
