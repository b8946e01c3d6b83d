import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';

/** A process of an operator's. Its ID means something only on that `machine`. */
interface Process {
  machine: string;
  pid: number;
}

/** Laptops share host names. If this changes on one of them, its old lock merely has to lapse. */
function thisMachine(): string {
  const marks =
    process.platform === 'linux'
      ? [readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'), readlinkSync('/proc/self/ns/pid')]
      : Object.values(networkInterfaces()).map((addresses) => addresses?.[0]?.mac);
  return createHash('sha256')
    .update([hostname(), ...marks].join())
    .digest('hex')
    .slice(0, 16);
}

export function thisProcess(): Process {
  return { machine: thisMachine(), pid: process.pid };
}

/** False where that cannot be seen from here. This process has one pass at a time, so an earlier one has ended. */
export function hasEnded({ machine, pid }: Process): boolean {
  if (machine !== thisMachine()) return false;
  try {
    return process.kill(pid, 0) && pid === process.pid;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
