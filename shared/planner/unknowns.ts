import { factsOf, labelOf, membersIn } from '../queries/etcd';
import { missingTools } from '../queries/tools';
import type { Finding } from '../model/assessment';
import { listOf } from '../words';
import type { Case } from './cases';
import type { Draft } from './draft';

/** No plan is made while it is in doubt what runs on the hosts, or which machines and cluster they are. */
export function refuseWhileInDoubt(draft: Draft): void {
  const isGone = (name: string): boolean => draft.choices.gone.some(({ host }) => host === name);
  const bars = ({ id, severity, hosts }: Finding): boolean =>
    id === 'unsupported-layout' ||
    id === 'auth-enabled' ||
    (id === 'members-unseen' && severity === 'critical') ||
    // The address of a host that is gone may have been given to another.
    (id === 'same-machine' && severity !== 'warning' && !hosts.every(isGone));
  for (const { summary, repair } of draft.assessment.findings.filter(bars)) draft.refuse(`${summary} ${repair}`);
}

/** Stopped members can be started beside a host that was not read. Anything more depends on what runs there. */
export function refuseOverUnread(draft: Draft, { cluster, course, gone, emptied }: Case): void {
  if (course === 'mend' && gone.length + emptied.length === 0) return;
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
