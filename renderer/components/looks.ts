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
  Split,
  TriangleAlert,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type { MemberView } from '../../shared/model/assessment';
import type { Status } from '../../shared/report/document';
import type { Look, Tone } from './Status';
import * as wording from '../../shared/report/wording';

export function toneOf({ tone }: Pick<Status, 'tone'>): Tone {
  return tone === 'quiet' ? 'neutral' : tone;
}

/** The words are the report's, so that the window and the paper agree. */
function withIcons<Key extends string>(words: Record<Key, Status>, icons: Record<Key, LucideIcon>): Record<Key, Look> {
  const looks = (Object.keys(words) as Key[]).map((key) => [
    key,
    { label: words[key].status, tone: toneOf(words[key]), icon: icons[key] },
  ]);
  return Object.fromEntries(looks) as Record<Key, Look>;
}

/** `waiting` and `answered` are what is known of a host before the diagnosis is complete. */
export const hostLooks = {
  ...withIcons(wording.HOST_STATES, {
    healthy: CircleCheck,
    broken: TriangleAlert,
    unreachable: Unplug,
    spare: CirclePlus,
    foreign: Split,
    unknown: CircleHelp,
  }),
  waiting: { label: 'Waiting', tone: 'neutral', icon: CircleDashed },
  answered: { label: 'Answered', tone: 'accent', icon: CircleCheck },
} satisfies Record<string, Look>;

const memberLooks = withIcons(wording.MEMBER_STATES, {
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

export function memberLook({ state, isLearner }: MemberView): Look {
  const learning = isLearner && (state === 'serving' || state === 'running');
  return learning ? { label: 'Learner', tone: 'accent', icon: GraduationCap } : memberLooks[state];
}

export const stepLooks = {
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
} satisfies Record<string, Look>;

export const outcomeLooks = withIcons(wording.OUTCOMES, {
  healthy: CircleCheck,
  recovered: CircleCheck,
  partial: CircleAlert,
  refused: ShieldAlert,
  failed: CircleX,
  unfinished: CirclePause,
});

export const severityLooks = withIcons(wording.SEVERITIES, {
  critical: OctagonAlert,
  problem: TriangleAlert,
  warning: CircleAlert,
});

export const verdictLooks = withIcons(wording.VERDICTS, {
  healthy: CircleCheck,
  unknown: CircleHelp,
  problem: TriangleAlert,
  critical: OctagonAlert,
});

export const quorumLooks = withIcons(wording.QUORUM_STATES, {
  held: CircleCheck,
  lost: OctagonAlert,
  unknown: CircleHelp,
});
