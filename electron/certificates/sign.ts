import { randomBytes, X509Certificate } from 'node:crypto';
import { isIpAddress } from '../../shared/addresses';
import { refusal, RequorumError } from '../../shared/errors';
import type { Renewal } from '../../shared/model';
import { lines, remarked, run, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { certificatesIn, printCertificates } from './read';

/** Nothing else may enter openssl's configuration. */
const PLAIN_NAME = /^(DNS|IP|URI|email):[\w*:./@-]+$/;

function extensionsFor(old: X509Certificate, { path, addNames }: Renewal): string[] {
  const names = [
    ...(old.subjectAltName?.replaceAll('IP Address:', 'IP:').split(', ') ?? []),
    ...addNames.map((name) => `${isIpAddress(name) ? 'IP' : 'DNS'}:${name}`),
  ];
  const unfit = names.find((name) => !PLAIN_NAME.test(name));
  if (unfit !== undefined) {
    throw new RequorumError('failed', `${path} cannot be given the name ${unfit}.`, 'Renew this one by hand.');
  }
  // Node's `keyUsage` holds the extended usages.
  const usages = (old.keyUsage as string[] | undefined) ?? [];
  return [
    'basicConstraints=critical,CA:FALSE',
    'keyUsage=critical,digitalSignature,keyEncipherment',
    'authorityKeyIdentifier=keyid',
    ...(usages.length > 0 ? [`extendedKeyUsage=${usages.join()}`] : []),
    ...(names.length > 0 ? [`subjectAltName=${[...new Set(names)].join()}`] : []),
  ];
}

function signCommand({ signer, days }: Renewal): Script {
  return sh`openssl x509 -req -CA ${signer.certFile} -CAkey ${signer.keyFile} -sha256 -days ${days} -force_pubkey public`;
}

/** The commands that sign these certificates, each once. */
export function signCommands(renewals: readonly Renewal[]): Script[] {
  const commands = renewals.map((renewal) => remarked(`On ${renewal.signer.host}`, signCommand(renewal)));
  return [...new Map(commands.map((command) => [command.text, command])).values()];
}

export interface Held {
  renewal: Renewal;
  certificate: X509Certificate;
}

/** The request is made with a throwaway key, which carries the subject over byte for byte in every OpenSSL. */
function signScript({ renewal, certificate }: Held): Script {
  return sh`
    printf %s ${certificate.toString()} >old
    printf %s ${certificate.publicKey.export({ type: 'spki', format: 'pem' }).toString()} >public
    printf '%s\\n' ${extensionsFor(certificate, renewal)} >extensions
    openssl x509 -in old -signkey throwaway -clrext | openssl x509 -x509toreq -signkey throwaway -out request >/dev/null
    echo file ${renewal.path}
    ${signCommand(renewal)} -in request -extfile extensions -set_serial 0x${randomBytes(16).toString('hex')}`;
}

const mismatch = ({ signer, path }: Renewal): RequorumError =>
  new RequorumError('failed', `What ${signer.host} signed does not match ${path}.`);

/** Has the CAs on one host sign certificates like these, for the same subjects and keys. Only public text travels. */
export async function sign(shell: Shell, models: readonly Held[]): Promise<Held[]> {
  const script = sh`
    folder=$(mktemp -d); trap 'rm -rf "$folder"' EXIT; cd "$folder"
    openssl ecparam -name prime256v1 -genkey -noout -out throwaway
    ${lines(models.map(signScript))}`;
  const signed = certificatesIn(await run(shell, script, { timeoutMs: 120_000 }));
  return models.map(({ renewal, certificate: model }, at) => {
    const certificate = signed[at]?.certificate;
    if (certificate?.subject === model.subject && certificate.publicKey.equals(model.publicKey))
      return { renewal, certificate };
    throw mismatch(renewal);
  });
}

/** Only what these CAs issued is signed again, so that a host cannot get a certificate of its own making signed. */
export async function signAgain(shell: Shell, olds: readonly Held[]): Promise<Held[]> {
  const files = new Set(olds.map(({ renewal }) => renewal.signer.certFile));
  const cas = certificatesIn(await run(shell, printCertificates(sh`${[...files]}`)));
  const isIssued = ({ renewal, certificate }: Held): boolean =>
    !certificate.ca &&
    cas.some((one) => one.path === renewal.signer.certFile && certificate.verify(one.certificate.publicKey));
  const foreign = olds.find((old) => !isIssued(old))?.renewal;
  if (foreign) {
    const { path, signer } = foreign;
    throw refusal(`${path} is not one that ${signer.certFile} on ${signer.host} issued, so it is not signed again.`);
  }
  const signed = await sign(shell, olds);
  const unfit = signed.find((one) => !isIssued(one))?.renewal;
  if (unfit) throw mismatch(unfit);
  return signed;
}

/** Makes a key, and a certificate for it that lasts a day and that nobody trusts. `newKey` are openssl's options. */
export function selfSigned(
  certFile: string | Script,
  keyFile: string | Script,
  subject: string,
  extension: string,
  newKey: Script,
): Script {
  return sh`
    printf '%s\\n' '[req]' distinguished_name=req '[own]' ${extension} >${certFile}.cnf
    openssl req -x509 -config ${certFile}.cnf -extensions own -subj ${subject} -days 1 -nodes \\
      -newkey ${newKey} -keyout ${keyFile} -out ${certFile}`;
}
