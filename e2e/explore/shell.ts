import { setTimeout as sleep } from 'node:timers/promises';
import type { LabHost } from '../../electron/drill/host';
import { machine } from '../../electron/drill/machine';

/** Runs a script as root, without SSH, and stops at its first failing command. */
export async function run(where: LabHost | typeof machine, script: string) {
  const { code, stdout, stderr } = await where.exec(`set -e\n${script}`);
  if (code !== 0) throw new Error(`Exit status ${code} from: ${script}\n${stderr}`);
  return stdout.toString();
}

/** Runs a script that reads a host's disk, on or off. It finds that disk under $ROOT. */
export const readDisk = (host: LabHost, script: string) =>
  host.isOn ? run(host, `ROOT=\n${script}`) : run(machine, `ROOT=${host.root}\n${script}`);

export const succeeds = (work: Promise<unknown>) =>
  work.then(
    () => true,
    () => false,
  );

/** Whether the check came true in time. */
export async function within(seconds: number, check: () => boolean | Promise<boolean>) {
  for (let pause = 30, end = Date.now() + seconds * 1000; !(await check()); pause = Math.min(500, pause * 1.5)) {
    if (Date.now() > end) return false;
    await sleep(pause);
  }
  return true;
}
