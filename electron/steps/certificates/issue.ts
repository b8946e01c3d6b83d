import { refusal } from '../../../shared/errors';
import type { Signer } from '../../../shared/model';
import { certificatesIn } from '../../certificates/read';
import { selfSigned, sign, signCommands } from '../../certificates/sign';
import { lines, run, sh, succeeds } from '../../host';
import { FileKeeper } from '../file-keeper';
import type { Executor, Scope } from '../work';
import { signFor } from './renew';

/** As long as Kubespray's own. */
const VALID_DAYS = 36_500;

const USAGES = 'extendedKeyUsage=clientAuth,serverAuth';

async function requireKey(scope: Scope, { host, certFile, keyFile }: Signer): Promise<void> {
  const fits = sh`[ "$(openssl pkey -in ${keyFile} -passin pass: -pubout)" = "$(openssl x509 -in ${certFile} -noout -pubkey)" ]`;
  if (await succeeds(scope.shell(host), fits)) return;
  const advice = 'Put the right key there, without its passphrase, and make a new plan.';
  throw refusal(`${keyFile} on ${host} has a passphrase, or is not the key of ${certFile}.`, advice);
}

/** Each key is made on its own host and stays there. A self-signed model of its certificate goes to the CA. */
export const issueCertificates: Executor<'issue-certificates'> = ({ host, requests, names }, scope) => {
  const files = new FileKeeper(scope, host);
  const orders = requests.map(({ certFile, keyFile, commonName, signer }, at) => {
    const [model, key] = [sh`"$incoming"/${at}.crt`, sh`"$aside"/${at}.key`];
    return {
      renewal: { path: certFile, ca: signer.certFile, signer, addNames: names, days: VALID_DAYS },
      putKey: sh`put ${key} ${keyFile}`,
      start: sh`{ ${selfSigned(model, key, `/CN=${commonName}`, USAGES, sh`rsa:2048`)}; } & job${at}=$!`,
      finish: sh`wait "$job${at}"; chmod 600 ${key}; echo file ${certFile}; cat ${model}`,
    };
  });
  const signers = requests.map(({ signer }) => signer);
  const makeKeys = lines([...orders.map(({ start }) => start), ...orders.map(({ finish }) => finish)]);
  return {
    commands: [makeKeys, ...signCommands(orders.map(({ renewal }) => renewal)), ...orders.map(({ putKey }) => putKey)],
    // A signer on this very host has yet to be copied there.
    preflight: () => Promise.all(signers.filter((one) => one.host !== host).map((one) => requireKey(scope, one))),
    async apply() {
      scope.ran(host, makeKeys);
      const made = certificatesIn(await run(scope.shell(host), lines([files.functions, makeKeys])));
      const models = orders.map(({ renewal }, at) => {
        const certificate = made[at]?.certificate;
        const isPlain = certificate?.subject === `CN=${requests[at]?.commonName}` && !certificate.subjectAltName;
        if (isPlain) return { renewal, certificate };
        throw new Error(`${host} made no fitting key for ${renewal.path}.`);
      });
      const signed = await signFor(scope, host, models, sign);
      // Only now are the keys put in place, so that none lies beside another key's certificate.
      const puts = signed.map(
        ({ renewal, certificate }) => sh`
          printf %s ${certificate.toString()} >"$incoming/file"; chmod 644 "$incoming/file"
          put "$incoming/file" ${renewal.path}`,
      );
      await scope.run(host, lines([files.functions, ...orders.map(({ putKey }) => putKey), ...puts]));
    },
    undo: () => files.undo(),
  };
};
