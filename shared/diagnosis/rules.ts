import type { Rule } from './rule';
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
];
