import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { run, sh } from '../host';
import type { ExecOptions } from '../ssh/types';
import { asInput, readCertificates, withCertificate } from './files';
import { certificatesIn, parseCertificates, printCertificates, printKubeconfigCertificates } from './read';
import { signAgain } from './sign';

const folder = mkdtempSync(`${tmpdir()}/requorum-sign-`);
const shell = {
  async exec(script: string, { stdin }: ExecOptions = {}) {
    const { status, stdout, stderr } = spawnSync('sh', ['-c', script], { cwd: folder, input: stdin as string });
    return { code: status ?? 1, stdout, stderr: stderr.toString() };
  },
};
const read = (name: string) => readFileSync(`${folder}/${name}`, 'utf8');
const renewal = (ca = 'ca', addNames: string[] = []) => ({
  ...{ path: 'leaf.crt', ca: 'ca.crt', addNames, days: 365 },
  signer: { host: 'n1', certFile: `${folder}/${ca}.crt`, keyFile: `${folder}/${ca}.key` },
});
const certificateIn = async (path: string) => (await readCertificates(shell, [path]))(path);
const sign = async (certificate, renewal) => (await signAgain(shell, [{ certificate, renewal }]))[0].certificate;

beforeAll(async () => {
  const make = sh`openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes`;
  await run(
    shell,
    sh`
      for name in ca other; do ${make} -x509 -subj /CN=kubernetes -keyout $name.key -out $name.crt; done
      printf '%s\\n' extendedKeyUsage=clientAuth subjectAltName=DNS:n1,IP:::1 >extensions
      ${make} -subj '/O=system:nodes+O=a, b/CN=system:node:n1' -keyout leaf.key |
        openssl x509 -req -CA ca.crt -CAkey ca.key -set_serial 1 -days 1 -extfile extensions -out leaf.crt`,
  );
}, 60_000);
afterAll(() => rmSync(folder, { recursive: true }));

test('a certificate keeps its key, subject, usages and names, and gains the missing ones', async () => {
  const old = await certificateIn('leaf.crt');
  const signed = await sign(old, renewal('ca', ['192.0.2.7']));
  expect([signed.subject, signed.keyUsage, signed.ca]).toEqual([old.subject, old.keyUsage, false]);
  expect(signed.subjectAltName).toBe(`${old.subjectAltName}, IP Address:192.0.2.7`);
  expect(Date.parse(signed.validTo) - Date.parse(signed.validFrom)).toBeCloseTo(365 * 86_400_000, -4);
  await run(shell, sh`printf %s ${signed.toString()} | openssl verify -CAfile ca.crt`);
}, 60_000);

test('an authority signs nothing that it did not issue, no authority, and no name that is more than a name', async () => {
  const old = await certificateIn('leaf.crt');
  await expect(sign(old, renewal('other'))).rejects.toThrow('not signed again');
  await expect(sign(await certificateIn('ca.crt'), renewal())).rejects.toThrow('not signed again');
  await expect(sign(old, renewal('ca', ['a,DNS:b']))).rejects.toThrow('cannot be given the name');
}, 60_000);

test('a signature, not a name, ties a certificate to its authority', async () => {
  const [other, ca, leaf] = parseCertificates(await run(shell, printCertificates(sh`other.crt ca.crt leaf.crt`)));
  expect([leaf.signedBy, leaf.names, ca.keyFile]).toEqual([ca.keyDigest, ['n1', '::1'], 'ca.key']);
  expect(other.keyDigest).not.toBe(ca.keyDigest);
}, 60_000);

test.each(['\n', '\r\n'])(
  'a key beside a certificate is neither printed nor touched, with %j',
  async (end) => {
    const both = (read('leaf.key') + read('leaf.crt')).replaceAll('\n', end);
    const around = (data: string) =>
      `users:${end}- user:${end}    client-certificate-data: ${data}${end}    client-key-data: abc${end}`;
    writeFileSync(`${folder}/both.pem`, both);
    writeFileSync(`${folder}/config`, around(`"${btoa(both)}"`));
    for (const print of [printCertificates(sh`both.pem`), printKubeconfigCertificates(['config'])]) {
      const output = await run(shell, print);
      expect([certificatesIn(output).length, output.includes('PRIVATE')]).toEqual([1, false]);
    }
    const other = await certificateIn('other.crt');
    const stdin = asInput(other);
    expect(await run(shell, withCertificate('both.pem', false), { stdin })).toBe(
      other.toString() + read('leaf.key').replaceAll('\n', end),
    );
    expect(await run(shell, withCertificate('config', true), { stdin })).toBe(around(btoa(other.toString())));
  },
  60_000,
);

test("the key beside a chain is not taken for its CA's", async () => {
  const printed = await run(
    shell,
    sh`cat leaf.crt ca.crt >chain.crt; cp leaf.key chain.key\n${printCertificates(sh`chain.crt ca.crt`)}`,
  );
  expect(parseCertificates(printed).map(({ keyFile }) => keyFile)).toEqual([undefined, undefined, 'ca.key']);
}, 60_000);
