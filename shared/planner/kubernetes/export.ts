import { correctedSans, isValidSan } from '../../kubeadm';
import { hostsOf } from '../../queries/etcd';
import { controlPlanesIn } from '../../queries/kubernetes/nodes';
import type { Phase } from '../draft';
import { partsOf } from '../planned-changes';

const EXTRA_NAMES = 'supplementary_addresses_in_ssl_keys';

/** The next Kubespray run would undo a repair that its inventory does not know of. */
export const exportInventory: Phase = (draft, after) => {
  const { gone, add, certSans } = draft.choices;
  if (draft.assessment.inventory.path === null || gone.length + add.length === 0) return after;
  const planes = hostsOf(controlPlanesIn(draft.assessment)).filter((host) => !add.includes(host));
  const hasRole = (host: string): boolean =>
    draft.assessment.inventory.hosts.some(({ name, roles }) => name === host && roles.length > 0);
  const [like] = planes;
  const added = add.flatMap((host) =>
    like && !hasRole(host) && partsOf(draft, host).isControlPlane ? { host, like } : [],
  );
  const names = draft.assessment.inventory.certificateNames.filter(({ variable }) => variable === EXTRA_NAMES);
  const values = names.map(({ value }) => value);
  const corrected = correctedSans(values).filter((name) => values.includes(name) || certSans?.includes(name));
  const variables = { ...(certSans && !values.every(isValidSan) && { [EXTRA_NAMES]: corrected }) };
  draft.check({
    id: 'inventory',
    host: null,
    title: 'Write a corrected copy of the inventory',
    why: 'Kubespray names members by their place in the list, so the names are pinned. Your own files stay as they are.',
    after,
    action: { kind: 'export-inventory', gone, added, variables },
    optional: true,
  });
  return after;
};
