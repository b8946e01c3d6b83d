import * as incidents from './incidents';
import { changeThirdsEncryptionKey, expireAndRebootNodes } from './kubeadm/certificate-faults';
import { kubernetes } from './kubeadm/drill';
import { addBadCertificateNames, leaveStaleUpstream, lose, removeAnonymousAccess } from './kubeadm/faults';
import { kubespray } from './kubespray/drill';
import { plainEtcd } from './plain/drill';
import type { Scenario } from './scenario';
import * as certificates from './kubespray/certificate-faults';
import * as faults from './kubespray/faults';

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
  'stuck-learner': kubespray('n4 was added as a learner, and never started', { spares: 1 }, incidents.abandonLearner('n4')),
  'unpromoted-learner': kubespray('n3 joined again as a learner, and was never promoted', {}, faults.leaveThirdALearner),
  'split-cluster': kubespray('n1 was wiped, and serves an empty cluster of its own', {}, faults.restartFirstAlone),
  'empty-majority': kubespray('n2 and n3 were wiped, and serve an empty cluster under the old ID. n1 is stopped', {}, faults.formEmptyMajority),
  'split-brain': kubespray('n1 was forced into a cluster of its own while cut off, and both sides took writes', {}, faults.forceFirstWhileCutOff),
  'quota-exceeded': kubespray('The database has reached its quota', { settings: faults.SMALL_QUOTA }, incidents.fillQuota),
  'data-damaged': kubespray("The header of n3's database is zeroed", {}, incidents.zeroDatabase('n3')),
  'log-cut': kubespray("n3's log has lost its end, which only etcd's own crash shows", {}, faults.rollBackThird),
  'majority-damaged': kubespray('The databases of n2 and n3 are damaged', {}, incidents.zeroDatabase('n2'), incidents.zeroDatabase('n3')),
  'data-diverged': kubespray("A value in the database of n1, the leader, has changed", {}, incidents.alterValue('n1')),
  'corrupt-alarm': kubespray('All three members hold different data, and a CORRUPT alarm blames nobody', {}, incidents.alterValue('n1'), incidents.alterValue('n3', 43), incidents.raiseAlarm('CORRUPT')),
  'disk-full': kubespray("n3's data disk is full, and its etcd is down", {}, faults.fillThirdDisk),
  'disk-slow': kubespray("n3's disk took over a second for each write", {}, faults.slowThirdDisk),
  'peer-blocked': kubespray("n3's firewall drops its peers' connections", {}, incidents.blockPeerPort('n3')),
  'quota-and-down': kubespray('The quota is reached, and etcd is stopped on n3', { settings: faults.SMALL_QUOTA }, incidents.fillQuota, faults.stopThird),
  'learner-and-damaged': kubespray("n4 is a learner that never started, and n3's database is damaged", { spares: 1 }, incidents.abandonLearner('n4'), incidents.zeroDatabase('n3')),
  'full-and-down': kubespray("n3's disk is full, and etcd is stopped on n2", {}, faults.fillThirdDisk, ({ etcd, member }) => etcd.stop(member(2))),
  'cert-expired': kubespray("etcd's certificates have expired, and the hosts have rebooted", {}, certificates.expireAndReboot),
  'cert-expiring': kubespray("etcd's certificates have ten days left", {}, certificates.leaveTenDays),
  'expired-and-lost': kubespray("etcd's certificates have expired, n3 is powered off, and n4 is a spare", { spares: 1 }, certificates.expireAndLoseThird),
  'expired-and-wiped': kubespray("etcd's certificates have expired, and n3 has lost its data", {}, certificates.expireAndWipeThird),
  'address-mismatch': kubespray('n3 has a new address, and its etcd cannot start', {}, certificates.moveThird),
  'name-missing': kubespray("n3's certificate lacks its address", {}, certificates.dropThirdsName),
  'ca-mismatch': kubespray('n3 has another certificate authority than the rest', {}, certificates.giveThirdAnotherCa),
  'plain-healthy': plainEtcd('etcd with a YAML --config-file: three healthy members, and two spares'),
  'plain-quorum-lost': plainEtcd('etcd with a YAML --config-file: n2 and n3 are powered off', 'n2', 'n3'),
  'kubeadm-cert-expired': kubernetes('Kubernetes under kubeadm: its certificates and two kubelets\' have expired, and the hosts have rebooted', 'stacked', expireAndRebootNodes),
  'encryption-key-mismatch': kubernetes('Kubernetes under Kubespray: n3 has another key for Secrets', 'kubespray', changeThirdsEncryptionKey),
  'duplicate-manifest': kubernetes("Kubernetes under kubeadm: a copy of etcd's manifest lies beside it on n2", 'stacked', incidents.copyManifest('n2')),
  'kubeadm-healthy': kubernetes('Kubernetes under kubeadm, with stacked etcd, a worker and two spares', 'stacked'),
  'kubeadm-one-lost': kubernetes('Kubernetes under kubeadm: n3 is powered off', 'stacked', lose('n3')),
  'kubeadm-quorum-lost': kubernetes('Kubernetes under kubeadm: n1, the endpoint, and n2 are powered off', 'stacked', lose('n1', 'n2')),
  'kubespray-healthy': kubernetes('Kubernetes as Kubespray installs it, with a worker and two spares', 'kubespray'),
  'kubespray-quorum-lost': kubernetes('Kubernetes under Kubespray: n1, the endpoint, and n2 are powered off', 'kubespray', lose('n1', 'n2')),
  'no-anonymous-access': kubernetes('Kubernetes under Kubespray: n3 is powered off, and joining by token is shut', 'kubespray', removeAnonymousAccess, lose('n3')),
  'stale-address': kubernetes("Kubernetes under Kubespray: the worker's proxy lists an API server that has left", 'kubespray', leaveStaleUpstream),
  'bad-cert-san': kubernetes('Kubernetes under Kubespray: n3 is powered off, and certSANs has two bad names', 'kubespray', addBadCertificateNames, lose('n3')),
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;
