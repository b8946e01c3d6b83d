import { everyProblem } from '../diagnosis/verdict';
import { canRun } from '../model';
import { etcdOn, factsOf, labelOf } from '../queries/etcd';
import { roomAside } from '../queries/space';
import { missingSystemTools, missingTools } from '../queries/tools';
import { formatBytes, listOf } from '../words';
import { Draft } from './draft';

/** tool-missing reports only the hosts that run etcd, and a step may be on any. */
export function refuseMissingTools(draft: Draft): void {
  for (const host of new Set(draft.plan.steps.filter((step) => !step.optional).map((step) => step.host))) {
    const facts = factsOf(draft.assessment, host);
    const getsTools = draft.plan.steps.some(({ id }) => id === `install/${host}/tools`);
    const missing = facts ? (getsTools ? missingSystemTools : missingTools)(facts) : [];
    if (missing.length > 0) draft.refuse(`${host} lacks ${listOf(missing)}. Install that first.`);
  }
}

export function noteUntouched(draft: Draft): void {
  if (!canRun(draft.plan)) return;
  const untouched = draft.recoveries.flatMap((recovery) => recovery.untouched);
  const down = untouched.filter(({ state }) => ['unreachable', 'wiped', 'unknown'].includes(state));
  for (const name of new Set(down.map(labelOf))) {
    draft.risk(`${name} stays a member and stays down, so the cluster will not be whole.`);
    draft.leaveUndone(name, `Bring ${name} back, or run Requorum again to replace or remove it.`);
  }
}

/** Mount points that hold /var/lib, and with it all that is set aside. */
const ABOVE_ASIDE = ['/', '/var', '/var/lib'];

/** A rebuild copies the data. Setting it aside is a copy too, where it has a disk of its own. */
export function refuseLackOfRoom(draft: Draft): void {
  const needed = new Map<string, number>();
  for (const { action } of draft.plan.steps) {
    if (action.kind !== 'force-copy' && action.kind !== 'swap' && action.kind !== 'set-aside-data') continue;
    const { host, cluster } = action.member;
    const disk = etcdOn(draft.assessment, cluster, host)?.disk;
    const hasOwnDisk = disk?.fileSystems?.some(({ mount }) => !ABOVE_ASIDE.includes(mount));
    if (disk && (hasOwnDisk || action.kind === 'force-copy'))
      needed.set(host, (needed.get(host) ?? 0) + disk.usedBytes);
  }
  for (const [host, bytes] of needed) {
    if (roomAside(draft.assessment, host) >= bytes) continue;
    const sizes = `${formatBytes(bytes)} under /var/lib, and has ${formatBytes(roomAside(draft.assessment, host))}`;
    draft.refuse(`${host} has no room for copies of its data: it needs ${sizes}. Make room first.`);
  }
}

/** A problem that comes with commands has advice and no repair, so a run cannot end with the cluster whole. */
export function noteAdvice(draft: Draft): void {
  if (!canRun(draft.plan) || !draft.changesHosts) return;
  const gone = draft.recoveries.flatMap((recovery) => recovery.gone.map(({ member }) => labelOf(member)));
  for (const { hosts, summary, repair, commands } of everyProblem(draft.assessment.findings)) {
    if (commands.length === 0 || (hosts.length > 0 && hosts.every((host) => gone.includes(host)))) continue;
    draft.risk(`This is left as it is: ${summary}`);
    draft.leaveUndone(hosts[0] ?? null, `${summary} ${repair}`, commands[0]);
  }
}
