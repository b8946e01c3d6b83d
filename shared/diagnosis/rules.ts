import type { Rule } from './rule';
import { configDrift } from './rules/config-drift';
import { controlPlaneDown } from './rules/control-plane-down';
import { discoveryFileMissing } from './rules/discovery-file-missing';
import { invalidCertSan } from './rules/invalid-cert-san';
import { staleAddress } from './rules/stale-address';
import { forceFlagLeft } from './rules/force-flag-left';
import { hostUnreachable } from './rules/host-unreachable';
import { memberDown } from './rules/member-down';
import { memberWiped } from './rules/member-wiped';
import { quorumLost } from './rules/quorum-lost';
import { staleMember } from './rules/stale-member';
import { unsupportedLayout } from './rules/unsupported-layout';

/** Causes come before their effects. */
export const rules: readonly Rule[] = [
  unsupportedLayout,
  forceFlagLeft,
  quorumLost,
  hostUnreachable,
  staleMember,
  memberWiped,
  memberDown,
  staleAddress,
  controlPlaneDown,
  invalidCertSan,
  discoveryFileMissing,
  configDrift,
];
