import { ruleOf } from '../diagnosis/rules';
import { peerBlocked } from '../diagnosis/rules/peer-blocked';
import { quotaExceeded } from '../diagnosis/rules/quota-exceeded';
import { serviceMissing } from '../diagnosis/rules/service-missing';
import { everyProblem } from '../diagnosis/verdict';
import type { Finding } from '../model';
import { etcdOn, factsOf, hostsOf, labelOf, membersIn, votersAmong } from '../queries/etcd';
import { fullFileSystems } from '../queries/space';
import { missingTools } from '../queries/tools';
import { listOf } from '../words';
import { arrivingIn, leavingIn, type Draft, type ReachableMember, type Recovery } from './draft';

function refuseOver(draft: Draft, isReason: (finding: Finding) => boolean | undefined): void {
  for (const { summary, repair } of everyProblem(draft.assessment.findings).filter(isReason))
    draft.refuse(`${summary} ${repair}`);
}

/**
 * A full or read-only disk, a missing file or a blocked port is for the operator to repair. A member that it keeps from serving is left as it is
 * where the rest can be repaired without it. Otherwise nothing is begun that would only fail half-way.
 */
export function weighBlockers(draft: Draft, recovery: Recovery): void {
  const { assessment } = draft;
  const { cluster, strategy, intact, emptied } = recovery;
  // By the facts, since disk-full leaves out a member whose host holds the data of another cluster.
  const isFull = ({ host }: ReachableMember): boolean => {
    const etcd = etcdOn(assessment, cluster.key, host);
    return etcd !== undefined && fullFileSystems(etcd).length > 0;
  };
  const cannotRun = ({ host }: ReachableMember): boolean => {
    const { disk, missingFiles = [] } = etcdOn(assessment, cluster.key, host) ?? {};
    return missingFiles.length > 0 || (disk?.fileSystems ?? []).some(({ isReadOnly }) => isReadOnly);
  };
  const links = draft.subjectsOf(peerBlocked, cluster);
  const isCutOff = ({ host }: ReachableMember): boolean => links.some(({ from, to }) => from === host || to === host);
  const affected = [...intact, ...emptied].filter((member) => isFull(member) || cannotRun(member) || isCutOff(member));
  if (affected.length === 0) return;

  const down = affected.filter(({ state }) => state !== 'serving');
  const others = votersAmong([...intact.filter((one) => !down.includes(one)), ...membersIn(cluster, 'alive-to-peers')]);
  const joins = strategy !== 'repair' || emptied.length + arrivingIn(recovery).length > 0;
  const isBlocked =
    (joins && (down.length > 0 || links.length > 0 || affected.some(cannotRun))) ||
    (draft.subjectsOf(quotaExceeded, cluster).length > 0 && (down.length > 0 || affected.some(isFull))) ||
    others.length < cluster.votersNeeded;
  if (!isBlocked) {
    recovery.intact = intact.filter((member) => !down.includes(member));
    recovery.untouched.push(...down);
    return;
  }
  refuseOver(draft, (finding) => finding.cluster === cluster.key && ruleOf(finding)?.blocksJoin);
}

/** Putting a file back is milder than anything that a plan could do without it. */
export function refuseWithoutService(draft: Draft, { cluster, untouched, strategy }: Recovery): void {
  const isLeft = (host: string): boolean => cluster.members.length === 0 || hostsOf(untouched).includes(host);
  const stranded = draft.subjectsOf(serviceMissing, cluster).filter(isLeft);
  if (stranded.length === 0 || (strategy === 'repair' && membersIn(cluster, 'stopped').length > 0)) return;
  draft.refuse(
    `etcd's data is still on ${listOf(stranded)}, but its unit, manifest or settings file is missing. Put that back, then look again.`,
  );
}

/** No plan is made while it is in doubt what runs on the hosts, or which machines and cluster they are. */
export function refuseWhileInDoubt(draft: Draft): void {
  refuseOver(draft, (finding) => ruleOf(finding)?.barsPlan?.(finding, draft.isGone));
}

/** Stopped members can be started beside a host that was not read. Anything more depends on what runs there. */
export function refuseOverUnread(draft: Draft, recovery: Recovery): void {
  const { cluster, strategy, emptied, added } = recovery;
  if (strategy === 'repair' && leavingIn(recovery).length + emptied.length + added.length === 0) return;
  const { inventory, hosts } = draft.assessment;
  const planes = new Set(inventory.hosts.flatMap(({ name, roles }) => (roles.includes('control-plane') ? name : [])));
  const unreadPlanes = hosts.filter(({ name, failure, system, kubernetes }) =>
    system ? kubernetes?.isControlPlane && !kubernetes.controlPlane : !failure && planes.has(name),
  );
  for (const name of [...membersIn(cluster, 'unknown').map(labelOf), ...unreadPlanes.map((host) => host.name)]) {
    const facts = factsOf(draft.assessment, name);
    const missing = facts ? missingTools(facts) : [];
    const why = missing.length > 0 ? `It lacks ${listOf(missing)}.` : (facts?.unknown[0]?.why ?? '');
    draft.refuse(
      `${name} answers, but could not be read, and the repair depends on what it holds. ${why} ` +
        'Mend that, or power it off, then look again.',
    );
  }
}
