import * as incidents from './incidents';
import { etcdOnly } from './etcd-only';
import { kubernetes } from './kubeadm/drill';
import { PLAIN } from './plain';
import type { Scenario } from './scenario';
import * as nodeFaults from './kubeadm/faults';
import * as certificates from './kubespray/certificate-faults';
import * as faults from './kubespray/faults';

// prettier-ignore
export const SCENARIOS = {
  'healthy': etcdOnly('Three healthy members', {}),
  'member-down': etcdOnly('etcd is stopped on n3', {}, faults.stop(3)),
  'member-hung': etcdOnly('etcd on n3 is frozen', {}, faults.freezeThird),
  'wrong-peer-url': etcdOnly("The member list has a mistyped port for n3", {}, faults.mistypeThirdsUrl),
  'restored-by-hand': etcdOnly('n1 was restored with only --data-dir, and the others are stopped', {}, faults.restoreFirstByHand),
  'member-wiped': etcdOnly('n3 has lost its data, and its etcd keeps failing', {}, faults.wipeThird),
  'one-lost': etcdOnly('n3 is powered off, and n4 is a spare', { spares: 1 }, incidents.powerOff(3)),
  'first-lost': etcdOnly('n1, the first host, is powered off, and n4 is a spare', { spares: 1 }, faults.loseFirst),
  'quorum-lost': etcdOnly('n2 and n3 are powered off, and n4 and n5 are spares', { spares: 2 }, incidents.powerOff(2, 3)),
  'all-stopped': etcdOnly('etcd is stopped on all three members', {}, faults.stopAll),
  'lagging-survivor': etcdOnly('Three of five are powered off, and n1 lacks 50 writes that n2 has', { members: 5, spares: 3 }, faults.leaveLaggingSurvivor),
  'ssh-blocked': etcdOnly('n3 drops SSH but still serves its peers, and n4 is a spare', { spares: 1 }, incidents.blockPort(3, 22)),
  'force-flag-left': etcdOnly('n1 would force a new cluster at its next start', {}, faults.leaveForceFlag),
  'stuck-learner': etcdOnly('n4 was added as a learner, and never started', { spares: 1 }, incidents.abandonLearner('n4')),
  'unpromoted-learner': etcdOnly('n3 joined again as a learner, and was never promoted', {}, faults.leaveThirdALearner),
  'split-cluster': etcdOnly('n1 was wiped, and serves an empty cluster of its own', {}, faults.restartFirstAlone),
  'empty-majority': etcdOnly('n2 and n3 were wiped, and serve an empty cluster under the old ID. n1 is stopped', {}, faults.formEmptyMajority),
  'split-brain': etcdOnly('n1 was forced into a cluster of its own while cut off, and both sides took writes', {}, faults.forceFirstWhileCutOff),
  'quota-exceeded': etcdOnly('The database has reached its quota', { settings: faults.SMALL_QUOTA }, incidents.fillQuota),
  'data-damaged': etcdOnly("The header of n3's database is zeroed", {}, faults.zeroDatabase(3)),
  'log-cut': etcdOnly("n3's log has lost its end, which only etcd's own crash shows", {}, faults.rollBackThird),
  'majority-damaged': etcdOnly('The databases of n2 and n3 are damaged', {}, faults.zeroDatabase(2), faults.zeroDatabase(3)),
  'data-diverged': etcdOnly("A value in the database of n1, the leader, has changed", {}, incidents.alterValue(1)),
  'corrupt-alarm': etcdOnly('All three members hold different data, and a CORRUPT alarm blames nobody', {}, incidents.alterValue(1), incidents.alterValue(3, 43), incidents.raiseAlarm('CORRUPT')),
  'disk-full': etcdOnly("n3's data disk is full, and its etcd is down", {}, faults.fillThirdDisk),
  'disk-slow': etcdOnly("n3's disk took over a second for each write", {}, faults.slowThirdDisk),
  'peer-blocked': etcdOnly("n3's firewall drops its peers' connections", {}, incidents.blockPort(3, 2380)),
  'quota-and-down': etcdOnly('The quota is reached, and etcd is stopped on n3', { settings: faults.SMALL_QUOTA }, incidents.fillQuota, faults.stop(3)),
  'learner-and-damaged': etcdOnly("n4 is a learner that never started, and n3's database is damaged", { spares: 1 }, incidents.abandonLearner('n4'), faults.zeroDatabase(3)),
  'full-and-down': etcdOnly("n3's disk is full, and etcd is stopped on n2", {}, faults.fillThirdDisk, faults.stop(2)),
  'cert-expired': etcdOnly("etcd's certificates have expired, and the hosts have rebooted", {}, certificates.expireAndReboot),
  'cert-expiring': etcdOnly("etcd's certificates have ten days left", {}, certificates.leaveTenDays),
  'expired-and-lost': etcdOnly("etcd's certificates have expired, n3 is powered off, and n4 is a spare", { spares: 1 }, certificates.expireAndReboot, incidents.powerOff(3)),
  'expired-and-wiped': etcdOnly("etcd's certificates have expired, and n3 has lost its data", {}, faults.wipeThird, certificates.expireAndReboot),
  'address-mismatch': etcdOnly('n3 has a new address, and its etcd cannot start', {}, certificates.moveThird),
  'name-missing': etcdOnly("n3's certificate lacks its address", {}, certificates.dropThirdsName),
  'ca-mismatch': etcdOnly('n3 has another certificate authority than the rest', {}, certificates.giveThirdAnotherCa),
  'plain-healthy': etcdOnly('etcd with a YAML --config-file: three healthy members, and two spares', PLAIN),
  'plain-quorum-lost': etcdOnly('etcd with a YAML --config-file: n2 and n3 are powered off', PLAIN, incidents.powerOff(2, 3)),
  'kubeadm-cert-expired': kubernetes('Kubernetes under kubeadm: its certificates and two kubelets\' have expired, and the hosts have rebooted', 'stacked', nodeFaults.expireAndRebootNodes),
  'encryption-key-mismatch': kubernetes('Kubernetes under Kubespray: n3 has another key for Secrets', 'kubespray', nodeFaults.changeThirdsEncryptionKey),
  'duplicate-manifest': kubernetes("Kubernetes under kubeadm: a copy of etcd's manifest lies beside it on n2", 'stacked', nodeFaults.copySecondsManifest),
  'kubeadm-healthy': kubernetes('Kubernetes under kubeadm, with stacked etcd, a worker and two spares', 'stacked'),
  'kubeadm-one-lost': kubernetes('Kubernetes under kubeadm: n3 is powered off', 'stacked', incidents.powerOff(3)),
  'kubeadm-quorum-lost': kubernetes('Kubernetes under kubeadm: n1, the endpoint, and n2 are powered off', 'stacked', incidents.powerOff(1, 2)),
  'kubespray-healthy': kubernetes('Kubernetes as Kubespray installs it, with a worker and two spares', 'kubespray'),
  'kubespray-quorum-lost': kubernetes('Kubernetes under Kubespray: n1, the endpoint, and n2 are powered off', 'kubespray', incidents.powerOff(1, 2)),
  'no-anonymous-access': kubernetes('Kubernetes under Kubespray: n3 is powered off, and joining by token is shut', 'kubespray', nodeFaults.removeAnonymousAccess, incidents.powerOff(3)),
  'stale-address': kubernetes("Kubernetes under Kubespray: the worker's proxy lists an API server that has left", 'kubespray', nodeFaults.leaveStaleUpstream),
  'bad-cert-san': kubernetes('Kubernetes under Kubespray: n3 is powered off, and certSANs has two bad names', 'kubespray', nodeFaults.addBadCertificateNames, incidents.powerOff(3)),
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;
