// Tells an etcd that keeps crashing from one that is slow to come.
import type { Instance } from '../../../shared/model';
import { traitsOf } from '../../../shared/queries/supervisors';
import { linesOf, redactedBy, sh } from '../../host';
import type { Shell } from '../../ssh/types';
import { supervisorOf } from '../../supervisors';

/** Longer than the pause that a unit usually makes between two starts. */
const GIVEN_UP_MS = 25_000;
const ETCD_DIES = /"level":"(fatal|panic)"|^panic: |^fatal error: |\bC \| |^flag provided but not|^invalid value /;
const ETCD_REFUSES = /"msg":"failed to verify flags"|error verifying flags/;
/** It then ends without an error, and would at every start. */
export const REMOVED = /the member has been permanently removed from the cluster/;
const UNIT_FAILS = /Failed at step|Main process exited, code=exited, status=[1-9]/;

/** Why etcd last ended, in its own words if it had any. */
export function lastFatalLine(log: string): string | null {
  const lines = linesOf(log);
  const line =
    lines.findLast((one) => [ETCD_DIES, ETCD_REFUSES, REMOVED].some((sign) => sign.test(one))) ??
    lines.findLast((one) => UNIT_FAILS.test(one));
  if (!line) return null;
  const fields = ['msg', 'error'].flatMap(
    (name) => new RegExp(`"${name}":"((?:[^"\\\\]|\\\\.)*)"`).exec(line)?.[1] ?? [],
  );
  return (fields.join(': ').replaceAll('\\"', '"') || line).slice(0, 400);
}

export interface Sign {
  at: number;
  /** Empty while it is down. */
  pid: string;
  log: string;
}

export async function readSign(shell: Shell, member: Instance): Promise<Sign> {
  const supervisor = supervisorOf(member);
  const script = sh`pid=$({\n${supervisor.pids}\n} | head -n 1); echo "$pid"; [ -n "$pid" ] || {\n${supervisor.logTail(80)}\n}`;
  const [pid = '', ...log] = (await shell.exec(script.text)).stdout.toString().split('\n');
  return { at: Date.now(), pid, log: redactedBy(shell, log.join('\n')) };
}

/** A log holds the crashes of earlier days too, so only those count that fall between two signs. */
export function whyNotComing(member: Instance, signs: readonly Sign[]): string | null {
  const last = signs.at(-1);
  const fatal = last && !last.pid && lastFatalLine(last.log);
  if (!fatal) return null;
  const ends = signs.filter(({ pid, log }, at) => {
    const before = signs[at - 1];
    return before && (before.pid ? before.pid !== pid : !pid && before.log !== log);
  });
  if (ends.length >= 2) return `etcd on ${member.host} keeps crashing: ${fatal}`;
  // The kubelet never gives up, though it may wait for minutes.
  const downSince = (ends.at(-1) ?? signs[0] ?? last).at;
  const isGivenUp = !traitsOf(member).followsKubelet && last.at - downSince > GIVEN_UP_MS;
  return isGivenUp ? `etcd on ${member.host} has ended, and nothing starts it again: ${fatal}` : null;
}
