import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleEqual,
  CircleHelp,
  CirclePause,
  CirclePlus,
  CircleSlash,
  CircleStop,
  CircleX,
  GraduationCap,
  LoaderCircle,
  OctagonAlert,
  Radio,
  ShieldAlert,
  Snowflake,
  Split,
  TriangleAlert,
  Undo2,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type { RunSummary } from '../../shared/journal/summary';
import type { Assessment, MemberView } from '../../shared/model';
import { etcdOn } from '../../shared/queries/etcd';
import { statusOf } from '../../shared/report/standing';
import type { Status } from '../../shared/report/document';
import type { Indicator } from './Status';
import * as wording from '../../shared/report/wording';

/** The words are the report's, so that the window and the paper agree. */
function withIcons<Key extends string>(
  words: Record<Key, Status>,
  icons: Record<Key, LucideIcon>,
): Record<Key, Indicator> {
  const indicators = (Object.keys(words) as Key[]).map((key) => [
    key,
    { label: words[key].status, tone: words[key].tone, icon: icons[key] },
  ]);
  return Object.fromEntries(indicators) as Record<Key, Indicator>;
}

/** `waiting` and `answered` are what is known of a host before the diagnosis is complete. */
export const hostIndicators = {
  ...withIcons(wording.HOST_STATES, {
    healthy: CircleCheck,
    broken: TriangleAlert,
    unreachable: Unplug,
    spare: CirclePlus,
    foreign: Split,
    unknown: CircleHelp,
  }),
  waiting: { label: 'Waiting', tone: 'quiet', icon: CircleDashed },
  answered: { label: 'Answered', tone: 'accent', icon: CircleCheck },
} satisfies Record<string, Indicator>;

const memberIndicators = withIcons(wording.MEMBER_STATES, {
  serving: CircleCheck,
  running: CircleAlert,
  'alive-to-peers': Radio,
  stopped: CircleStop,
  wiped: CircleDashed,
  damaged: TriangleAlert,
  stray: Split,
  unreachable: Unplug,
  unknown: CircleHelp,
});

export const hungIndicator: Indicator = { label: 'Hung', tone: 'bad', icon: Snowflake };

/** Only a diagnosis tells a hung member from a stopped one, so a member that was seen later is never called hung. */
export function memberIndicator(member: MemberView, assessment: Assessment | null): Indicator {
  const { state, isLearner, host } = member;
  const diagnosed = state === 'stopped' && assessment?.clusters.find(({ members }) => members.includes(member));
  if (assessment && diagnosed && etcdOn(assessment, diagnosed.key, host)?.process === 'hung') return hungIndicator;
  const learning = isLearner && (state === 'serving' || state === 'running');
  return learning ? { label: 'Learner', tone: 'accent', icon: GraduationCap } : memberIndicators[state];
}

export const stepIndicators = {
  ...withIcons(wording.STEP_STATUSES, {
    done: CircleCheck,
    unchanged: CircleEqual,
    skipped: CircleSlash,
    failed: CircleX,
    running: LoaderCircle,
    interrupted: CirclePause,
    'not-started': Circle,
  }),
  running: { label: 'Running', tone: 'accent', icon: LoaderCircle },
} satisfies Record<string, Indicator>;

export const outcomeIndicators = withIcons(wording.OUTCOMES, {
  healthy: CircleCheck,
  recovered: CircleCheck,
  partial: CircleAlert,
  refused: ShieldAlert,
  failed: CircleX,
  unfinished: CirclePause,
});

export function runIndicator(summary: RunSummary): Indicator {
  const { status: label, tone } = statusOf(summary);
  const { damage, undone, outcome } = summary;
  return {
    label,
    tone,
    icon: damage ? TriangleAlert : undone ? Undo2 : outcomeIndicators[outcome ?? 'unfinished'].icon,
  };
}

export const severityIndicators = withIcons(wording.SEVERITIES, {
  critical: OctagonAlert,
  problem: TriangleAlert,
  warning: CircleAlert,
});

export const verdictIndicators = withIcons(wording.VERDICTS, {
  healthy: CircleCheck,
  unknown: CircleHelp,
  problem: TriangleAlert,
  critical: OctagonAlert,
});

export const quorumIndicators = withIcons(wording.QUORUM_STATES, {
  held: CircleCheck,
  lost: OctagonAlert,
  unknown: CircleHelp,
});
