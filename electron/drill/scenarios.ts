import { kubernetes } from './kubeadm/drill';
import { addBadCertificateNames, lose, removeAnonymousAccess } from './kubeadm/faults';
import { kubespray } from './kubespray/drill';
import * as faults from './kubespray/faults';
import type { Scenario } from './scenario';

// prettier-ignore
export const SCENARIOS = {
  'healthy': kubespray('Three healthy members', {}),
  'member-down': kubespray('etcd is stopped on n3', {}, faults.stopThird),
  'member-wiped': kubespray('n3 has lost its data, and its etcd keeps failing', {}, faults.wipeThird),
  'one-lost': kubespray('n3 is powered off, and n4 is a spare', { spares: 1 }, faults.powerOff(3)),
  'first-lost': kubespray('n1, the first host, is powered off, and n4 is a spare', { spares: 1 }, faults.loseFirst),
  'quorum-lost': kubespray('n2 and n3 are powered off, and n4 and n5 are spares', { spares: 2 }, faults.powerOff(2, 3)),
  'all-stopped': kubespray('etcd is stopped on all three members', {}, faults.stopAll),
  'lagging-survivor': kubespray('Three of five are powered off, and n1 lacks 50 writes that n2 has', { members: 5, spares: 3 }, faults.leaveLaggingSurvivor),
  'ssh-blocked': kubespray('n3 drops SSH but still serves its peers, and n4 is a spare', { spares: 1 }, faults.blockSshOnThird),
  'force-flag-left': kubespray('n1 would force a new cluster at its next start', {}, faults.leaveForceFlag),
  'kubeadm-healthy': kubernetes('Kubernetes under kubeadm, with stacked etcd, a worker and two spares', 'stacked'),
  'kubeadm-one-lost': kubernetes('Kubernetes under kubeadm: n3 is powered off', 'stacked', lose('n3')),
  'kubeadm-quorum-lost': kubernetes('Kubernetes under kubeadm: n1, the endpoint, and n2 are powered off', 'stacked', lose('n1', 'n2')),
  'kubespray-healthy': kubernetes('Kubernetes as Kubespray installs it, with a worker and two spares', 'kubespray'),
  'kubespray-quorum-lost': kubernetes('Kubernetes under Kubespray: n1, the endpoint, and n2 are powered off', 'kubespray', lose('n1', 'n2')),
  'no-anonymous-access': kubernetes('Kubernetes under Kubespray: n3 is powered off, and joining by token is shut', 'kubespray', removeAnonymousAccess, lose('n3')),
  'bad-cert-san': kubernetes('Kubernetes under Kubespray: n3 is powered off, and certSANs has two bad names', 'kubespray', addBadCertificateNames, lose('n3')),
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;
