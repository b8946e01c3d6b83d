import { refusal } from '../../../shared/errors';
import type { Renewal } from '../../../shared/model';
import { covers } from '../../../shared/queries/certificates/in-use';
import { dateInWords } from '../../../shared/queries/certificates/words';
import { clusterOffset, SKEW_MS, validityOf } from '../../../shared/queries/clock';
import { hostsOf } from '../../../shared/queries/etcd';
import { asInput, putCertificate, readCertificates, replaceFile } from '../../certificates/files';
import { describeCertificate, type CertificateFile } from '../../certificates/read';
import { sign, signAgain, signCommands, type Held } from '../../certificates/sign';
import { lines, run, sh } from '../../host';
import { RESTART_KUBELET } from '../../kubernetes/static-pods';
import { FileKeeper } from '../file-keeper';
import { sparingOtherClusters } from '../kubernetes/own-cluster';
import { retry, type Executor, type Scope, type Work } from '../work';

/** One that an operator stopped stays stopped. One that its certificate keeps out is between two tries. */
const REVIVE_KUBELET = sh`
  state=$(systemctl show -p ActiveState kubelet)
  [ "$state" = ActiveState=inactive ] || { ${RESTART_KUBELET}; }`;

const clusterTime = (scope: Scope): number => Date.now() + clusterOffset(scope.assessment);

/** Signs those that still need it. */
async function renew(scope: Scope, host: string, renewals: readonly Renewal[]): Promise<Held[]> {
  const paths = renewals.map(({ path }) => path);
  const heldIn = await readCertificates(scope.shell(host), paths);
  const due = renewals.flatMap((renewal) => {
    const certificate = heldIn(renewal.path);
    const facts = describeCertificate(renewal.path, certificate);
    const addNames = renewal.addNames.filter((name) => !covers(facts.names, name));
    const isDone = addNames.length === 0 && validityOf(facts, clusterTime(scope)) === 'valid';
    return isDone ? [] : { renewal: { ...renewal, addNames }, certificate };
  });
  return signFor(scope, host, due, signAgain);
}

/** Has each signed where its CA's key is. Their own host must accept them before they are put in place. */
export async function signFor(scope: Scope, host: string, due: readonly Held[], signOn: typeof sign): Promise<Held[]> {
  const batches = hostsOf(due.map(({ renewal }) => renewal.signer)).map((signer) => {
    const batch = due.filter(({ renewal }) => renewal.signer.host === signer);
    scope.ran(signer, lines(signCommands(batch.map(({ renewal }) => renewal))));
    return signOn(scope.shell(signer), batch);
  });
  const signed = (await Promise.all(batches)).flat();
  const checks = signed.map(
    ({ renewal, certificate }) =>
      sh`printf %s ${certificate.toString()} | openssl verify -partial_chain -CAfile ${renewal.ca} >&2`,
  );
  // A clock that is a little behind catches up.
  const verify = (): Promise<string> => run(scope.shell(host), lines(checks));
  await retry(scope, `${host} to accept the new certificates`, verify, 2 * SKEW_MS);
  return signed;
}

/** Resolves to false if there was nothing to put. */
async function putAll(scope: Scope, host: string, fresh: CertificateFile[]): Promise<boolean> {
  if (fresh.length === 0) return false;
  const files = new FileKeeper(scope, host);
  const script = lines([files.functions, ...fresh.map(({ path }) => putCertificate(path))]);
  const stdin = fresh.map(({ certificate }) => asInput(certificate)).join('');
  await scope.run(host, script, { stdin, timeoutMs: 120_000 });
  scope.backup(host, files.kept, 'The certificates as they were');
  for (const { path, certificate } of fresh) {
    scope.info(`The new ${dateInWords(describeCertificate(path, certificate), clusterTime(scope))}`);
  }
  return true;
}

export const renewCertificates: Executor<'renew-certificates'> = ({ host, renewals, restartsKubelet }, scope) => {
  const work: Work = {
    commands: [
      ...signCommands(renewals),
      ...renewals.map(({ path }) => replaceFile(path)),
      ...(restartsKubelet ? [REVIVE_KUBELET] : []),
    ],
    async apply() {
      const signed = await renew(scope, host, renewals);
      const fresh = signed.map(({ renewal: { path }, certificate }) => ({ path, certificate }));
      const changed = await putAll(scope, host, fresh);
      // A run may have been cut off between the files and the restart.
      if (restartsKubelet) await scope.run(host, REVIVE_KUBELET, { timeoutMs: 120_000 });
      return changed || restartsKubelet ? undefined : 'unchanged';
    },
    undo: () => new FileKeeper(scope, host).undo(),
  };
  return restartsKubelet ? sparingOtherClusters(scope, host, work) : work;
};

export const copyCertificates: Executor<'copy-certificates'> = ({ host, copies }, scope) => ({
  commands: copies.map(({ path }) => replaceFile(path)),
  async apply() {
    const paths = copies.map(({ path }) => path);
    const hosts = [...new Set([host, ...copies.map(({ from }) => from)])];
    const held = await Promise.all(hosts.map((one) => readCertificates(scope.shell(one), paths)));
    const fresh = copies.flatMap(({ path, from }) => {
      const [copy, certificate] = [host, from].map((one) => held[hosts.indexOf(one)]?.(path));
      if (!certificate || !copy?.publicKey.equals(certificate.publicKey)) {
        throw refusal(`${path} on ${from} is now for another key.`);
      }
      return copy.fingerprint256 === certificate.fingerprint256 ? [] : { path, certificate };
    });
    return (await putAll(scope, host, fresh)) ? undefined : 'unchanged';
  },
  undo: () => new FileKeeper(scope, host).undo(),
});
