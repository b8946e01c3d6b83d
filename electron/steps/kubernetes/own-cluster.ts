import { refusal } from '../../../shared/errors';
import { KUBELET_KUBECONFIG, KUBERNETES_FOLDER, type ApiServer, type CertificateFacts } from '../../../shared/model';
import { factsOf } from '../../../shared/queries/etcd';
import { controlPlanesIn } from '../../../shared/queries/kubernetes/nodes';
import { parseCertificates } from '../../certificates/read';
import { run, sh } from '../../host';
import type { Scope, Work } from '../work';

/** The CA that the kubelet trusts. An earlier cluster's file may still lie there, so files count only without it. */
async function caOn(scope: Scope, host: string): Promise<CertificateFacts | null> {
  const folders = [`${KUBERNETES_FOLDER}/pki`, ...serversOf(scope).map(({ certificatesDir }) => certificatesDir)];
  const script = sh`
    field() { [ ! -e ${KUBELET_KUBECONFIG} ] || sed -n "s/^ *$1: *//p" ${KUBELET_KUBECONFIG}; }
    embedded=$(field certificate-authority-data); named=$(field certificate-authority)
    if [ -n "$embedded" ]; then echo "$embedded" | base64 -di; exit; fi
    for file in "$named" ${[...new Set(folders)].map((folder) => `${folder}/ca.crt`)}; do [ ! -e "$file" ] || cat "$file"; done`;
  const pem = await run(scope.shell(host), script);
  if (!pem) return null;
  const [first] = parseCertificates(pem.replaceAll('-----BEGIN', 'file authority\n-----BEGIN'));
  if (first) return first;
  throw refusal(
    `The certificate authority on ${host} cannot be read, so it is not known which cluster that host belongs to.`,
    `Mend or remove ${KUBELET_KUBECONFIG} and ca.crt there, then resume.`,
  );
}

/** Which Kubernetes cluster a host belongs to now. */
export async function whichCluster(scope: Scope, host: string): Promise<'this' | 'another' | 'none'> {
  const ca = await caOn(scope, host);
  if (!ca) return 'none';
  const servers = serversOf(scope);
  const isKnown = (servers.length > 0 ? servers : controlPlanesIn(scope.assessment)).some((server) => {
    const facts = factsOf(scope.assessment, server.host);
    // A CA whose life was extended has a new fingerprint, and the same key.
    const hasItsKey = facts?.certificates.some(({ keyDigest }) => keyDigest && keyDigest === ca.keyDigest);
    return hasItsKey || facts?.system?.leftovers.cas.includes(ca.fingerprint);
  });
  return isKnown ? 'this' : 'another';
}

/** A host may have gone to another cluster since the plan was made. There, the work is neither done nor undone. */
export function sparingOtherClusters(scope: Scope, host: string, work: Work): Work {
  const isSpared = async (): Promise<boolean> => {
    if ((await whichCluster(scope, host)) !== 'another') return false;
    const text = `${host} belongs to another Kubernetes cluster, so it is left alone.`;
    if (!scope.step.optional) throw refusal(text);
    scope.info(text);
    return true;
  };
  return {
    ...work,
    apply: async () => ((await isSpared()) ? 'unchanged' : work.apply()),
    undo: work.undo && (async () => ((await isSpared()) ? undefined : work.undo?.())),
  };
}

/** The API servers that the plan ends with. */
export function serversOf({ plan }: Scope): ApiServer[] {
  return plan.steps.flatMap(({ action }) => (action.kind === 'prove-kubernetes' ? action.servers : []));
}
