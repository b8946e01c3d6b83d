import { dataPaths, type Instance, type Membership } from '../../shared/model';
import { hexadecimal, localClientUrl, parseMembership, tlsOptions, type Reply } from '../etcd/gateway';
import { CURL, linesOf, sh, type Script } from '../host';
import { supervisorOf } from '../supervisors';

export const LOOK_SECONDS = 2;

/** What one member's own host shows of it. */
export interface Look {
  isRunning: boolean;
  isHeld: boolean;
  hasData: boolean;
  status: { memberId: string; clusterId: string; leaderId: string | null; revision: number } | null;
  membership: Membership | null;
  /** It answered a linearizable read, which only a member of a working quorum can. */
  hasRead: boolean;
}

/** It runs every second, so one curl asks all three things. etcd ignores the fields that a request does not have. */
export function lookScript(member: Instance): Script {
  const { isRunning, isHeld } = supervisorOf(member);
  const paths = ['maintenance/status', 'cluster/member/list', 'kv/range'];
  const urls = paths.map((path) => `${localClientUrl(member)}/v3/${path}`);
  return sh`
    if ${isHeld}; then echo held; fi
    if [ -e ${dataPaths(member).dataDir}/member ]; then echo data; fi
    answers=$(timeout ${LOOK_SECONDS} ${CURL} -N -w '\\n' ${tlsOptions(member)} -d '{"key":"AA==","count_only":true}' ${urls})
    printf '%s\\n' "$answers"
    case $answers in *header*) echo running ;; *) if ${isRunning}; then echo running; fi ;; esac`;
}

type Answer = Partial<Reply> & { version?: string; leader?: string; members?: unknown };

function answerIn(line: string): Answer {
  try {
    return Object(JSON.parse(line)) as Answer;
  } catch {
    return {};
  }
}

export function parseLook(output: string): Look {
  const lines = linesOf(output);
  const answers = lines.map((line) => ({ line, ...answerIn(line) })).filter(({ header }) => header);
  const status = answers.find(({ version }) => version);
  const list = answers.find(({ members }) => members);
  return {
    isRunning: lines.includes('running'),
    isHeld: lines.includes('held'),
    hasData: lines.includes('data'),
    status: status
      ? {
          memberId: hexadecimal(status.header?.member_id),
          clusterId: hexadecimal(status.header?.cluster_id),
          leaderId: status.leader ? hexadecimal(status.leader) : null,
          revision: Number(status.header?.revision ?? 0),
        }
      : null,
    membership: list ? parseMembership(list.line) : null,
    hasRead: answers.some((answer) => answer !== status && answer !== list),
  };
}
