import { correctedSans, isValidSan } from '../../kubeadm';
import type { Phase } from '../draft';

const EXTRA_NAMES = 'supplementary_addresses_in_ssl_keys';

/** The next Kubespray run would undo a repair that its inventory does not know of. */
export const exportInventory: Phase = (draft, after) => {
  const { gone, certSans } = draft.choices;
  if (draft.assessment.inventory.path === null || gone.length === 0) return after;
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
    action: { kind: 'export-inventory', gone, variables },
    optional: true,
  });
  return after;
};
