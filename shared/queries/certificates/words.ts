import type { CertificateFacts } from '../../model';
import { countOf, formatDuration, listOf } from '../../words';
import { hostsOf } from '../etcd';
import type { Role, UsedCertificate } from './in-use';

const SHOWN_HOSTS = 5;

const ROLES: Record<Role, string> = {
  etcd: 'etcd',
  'kube-apiserver': 'the API server',
  'kube-controller-manager': 'the controller manager',
  'kube-scheduler': 'the scheduler',
  kubelet: 'the kubelet',
  admin: 'the admin kubeconfig',
  tool: 'administration tools',
};

/** Thousands of kubelets can expire on one day. */
export function someOf(hosts: readonly string[]): string {
  const more = hosts.length - SHOWN_HOSTS;
  return listOf(more > 0 ? [...hosts.slice(0, SHOWN_HOSTS), countOf(more, 'more host')] : hosts);
}

/** "etcd and the kubelet on n1 and n2". */
export function usersOf(uses: readonly UsedCertificate[]): string {
  const roles = Object.entries(ROLES).flatMap(([role, words]) => (uses.some((use) => use.role === role) ? words : []));
  return `${listOf(roles)} on ${someOf(hostsOf(uses))}`;
}

export function dateInWords({ path, notBefore, notAfter }: CertificateFacts, now: number): string {
  const date = (time: string): string => `${time.slice(0, 16).replace('T', ' ')} UTC`;
  const left = Date.parse(notAfter) - now;
  if (left < 0) return `${path} expired on ${date(notAfter)}, ${formatDuration(left)} ago.`;
  if (Date.parse(notBefore) > now) return `${path} is not valid before ${date(notBefore)}.`;
  return `${path} expires on ${date(notAfter)}, in ${formatDuration(left)}.`;
}

/** Why it cannot be signed again, with the next action. */
export function obstacleTo({ host, certificate, ca, caValidity, signer }: UsedCertificate): string | null {
  if (!ca) {
    return `No authority on ${host} signed ${certificate.path}. Have ${certificate.issuer} issue it again, and look again.`;
  }
  if (caValidity === 'invalid') {
    return (
      `The authority ${ca.path} is itself out of date, and Requorum never makes or extends one. ` +
      'Sign it again with its own key, put it on every host, and look again.'
    );
  }
  return signer
    ? null
    : `No host that answers has the key of ${ca.path}, as with an external authority. ` +
        'Have its keeper sign the certificates again, or put the key back, and look again.';
}
