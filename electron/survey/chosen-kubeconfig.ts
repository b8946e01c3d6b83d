import { RequorumError } from '../../shared/errors';
import { textOf } from '../../shared/kubeadm/yaml';
import { ADMIN_KUBECONFIG, formatPlace, type Assessment, type Choices } from '../../shared/model';
import { factsOf } from '../../shared/queries/etcd';
import { controlPlanesIn } from '../../shared/queries/kubernetes/nodes';
import { parseCertificates } from '../certificates/read';
import type { Hosts } from '../host';
import { loadKubeconfig } from '../kubernetes/kubeconfig';

/** A kubeconfig or context that the operator chose must be there, and be this cluster's, before any plan is made. */
export async function checkKubeconfig(assessment: Assessment, choices: Choices, hosts: Hosts): Promise<void> {
  const { kubeconfig, context } = choices;
  const [server] = controlPlanesIn(assessment);
  const place = kubeconfig ?? (context && server ? { host: server.host, path: ADMIN_KUBECONFIG } : undefined);
  if (!place) return;
  const origin = formatPlace(place);
  if (place.host !== null && !factsOf(assessment, place.host)) {
    const advice = `Name a host of the inventory, or write local:${place.path} for this machine.`;
    throw new RequorumError('input', `${origin} is on "${place.host}", which is not among the hosts.`, advice);
  }
  const { name, cluster } = await loadKubeconfig(place, context, hosts);
  const pem = Buffer.from(textOf(cluster['certificate-authority-data']), 'base64').toString();
  const trusted = parseCertificates(pem.replaceAll('-----BEGIN', 'file kubeconfig\n-----BEGIN'));
  const own = factsOf(assessment, server?.host ?? null)?.system?.leftovers.cas ?? [];
  if (server && trusted.length > 0 && !trusted.some(({ fingerprint }) => own.includes(fingerprint))) {
    const message = `The context "${name}" in ${origin} is for another cluster: it trusts another authority.`;
    throw new RequorumError('input', message, 'Choose the right one with --context, or leave out --kubeconfig.');
  }
}
