import type { Instance } from '../../shared/model';
import { linesOf, redactedBy, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { supervisorOf } from '../supervisors';

const LINE_LENGTH = 600;

/** The end of a member's log. journalctl warns of files that it passes over, so only its status counts. */
export function printLog(instance: Instance, count: number): Script {
  const tail = supervisorOf(instance).logTail(count);
  return sh`{ {\n${tail}\n} 2>/dev/null || echo "Reading it ended with status $?." >&2; }`;
}

/** A log as facts may hold it. */
export function logLines(shell: Shell, text: string): string[] {
  return linesOf(redactedBy(shell, text)).map((line) => line.slice(0, LINE_LENGTH));
}
