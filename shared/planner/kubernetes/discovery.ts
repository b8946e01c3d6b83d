import { missingDiscoveryFiles, type MissingDiscovery } from '../../queries/kubernetes/discovery';
import type { ApiServer } from '../../model/kubernetes';
import type { Draft } from '../draft';
import { waitsAmong, type Roster } from './roster';

export function writeDiscovery(
  draft: Draft,
  api: ApiServer,
  { host, path, validate }: MissingDiscovery,
  after: string[],
  optional: boolean,
): string[] {
  return draft.change({
    id: `kubernetes/discovery/${host}`,
    host,
    title: 'Write the discovery file',
    why: 'kubeadm validates a join only where this file exists. With it, a join needs no anonymous access.',
    after,
    action: { kind: 'write-discovery', api, host, path, validate },
    optional,
    followUp: optional ? { host, text: `Write ${path}.`, command: 'requorum resume', urgent: false } : null,
    undo: 'The file is set aside.',
  });
}

/** For the nodes that joined before anonymous access was removed. */
export function planDiscovery(draft: Draft, api: ApiServer, roster: Roster, after: string[]): string[] {
  const staying = new Set([...roster.survivors, ...roster.workers].map(({ host }) => host));
  const missing = missingDiscoveryFiles(draft.assessment).filter(({ host }) => staying.has(host));
  if (missing.length > 0 && draft.plan.strategy === 'none') draft.act('repair', 'write the discovery file');
  const waits = waitsAmong(draft, roster, after);
  return missing.flatMap((file) => writeDiscovery(draft, api, file, waits(file.host), draft.choices.gone.length > 0));
}
