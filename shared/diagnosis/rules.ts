import type { Finding } from '../model';
import type { Rule } from './rule';
import { addressMismatch } from './rules/address-mismatch';
import { authEnabled } from './rules/auth-enabled';
import { caMismatch } from './rules/ca-mismatch';
import { certExpired } from './rules/cert-expired';
import { certExpiring } from './rules/cert-expiring';
import { clockSkew } from './rules/clock-skew';
import { clusterEmptied } from './rules/cluster-emptied';
import { configDrift } from './rules/config-drift';
import { controlPlaneDown } from './rules/control-plane-down';
import { dataDamaged } from './rules/data-damaged';
import { dataDeleted } from './rules/data-deleted';
import { dataDiverged } from './rules/data-diverged';
import { discoveryFileMissing } from './rules/discovery-file-missing';
import { diskFull } from './rules/disk-full';
import { diskReadOnly } from './rules/disk-read-only';
import { diskSlow } from './rules/disk-slow';
import { diskUnmounted } from './rules/disk-unmounted';
import { duplicateManifest } from './rules/duplicate-manifest';
import { encryptionKeyMismatch } from './rules/encryption-key-mismatch';
import { etcdVersionBug } from './rules/etcd-version-bug';
import { evenMembers } from './rules/even-members';
import { fileMissing } from './rules/file-missing';
import { forceFlagLeft } from './rules/force-flag-left';
import { hostUnreachable } from './rules/host-unreachable';
import { invalidCertSan } from './rules/invalid-cert-san';
import { leftoverData } from './rules/leftover-data';
import { memberDown } from './rules/member-down';
import { memberHung } from './rules/member-hung';
import { memberUnlisted } from './rules/member-unlisted';
import { memberWiped } from './rules/member-wiped';
import { membersUnseen } from './rules/members-unseen';
import { noRecentBackup } from './rules/no-recent-backup';
import { otherCluster } from './rules/other-cluster';
import { peerBlocked } from './rules/peer-blocked';
import { quorumLost } from './rules/quorum-lost';
import { quotaExceeded } from './rules/quota-exceeded';
import { quotaNear } from './rules/quota-near';
import { sameMachine } from './rules/same-machine';
import { serviceMissing } from './rules/service-missing';
import { splitCluster } from './rules/split-cluster';
import { staleAddress } from './rules/stale-address';
import { staleMember } from './rules/stale-member';
import { stuckLearner } from './rules/stuck-learner';
import { toolMissing } from './rules/tool-missing';
import { unfinishedRun } from './rules/unfinished-run';
import { unsupportedLayout } from './rules/unsupported-layout';
import { wrongPeerUrl } from './rules/wrong-peer-url';

/** Causes come before their effects. */
export const rules = [
  unsupportedLayout,
  authEnabled,
  sameMachine,
  otherCluster,
  unfinishedRun,
  membersUnseen,
  clockSkew,
  fileMissing,
  caMismatch,
  certExpired,
  addressMismatch,
  forceFlagLeft,
  diskFull,
  diskReadOnly,
  diskUnmounted,
  duplicateManifest,
  splitCluster,
  clusterEmptied,
  dataDeleted,
  dataDiverged,
  quotaExceeded,
  dataDamaged,
  memberHung,
  wrongPeerUrl,
  peerBlocked,
  stuckLearner,
  leftoverData,
  serviceMissing,
  quorumLost,
  hostUnreachable,
  staleMember,
  memberUnlisted,
  memberWiped,
  memberDown,
  staleAddress,
  encryptionKeyMismatch,
  controlPlaneDown,
  invalidCertSan,
  discoveryFileMissing,
  configDrift,
  diskSlow,
  certExpiring,
  quotaNear,
  toolMissing,
  evenMembers,
  etcdVersionBug,
  noRecentBackup,
] as const;

export type FindingId = (typeof rules)[number]['id'];

/** Undefined for a finding that another release stored, and that this one does not know. */
export function ruleOf({ id }: Finding): Rule | undefined {
  return rules.find((rule) => rule.id === id);
}
