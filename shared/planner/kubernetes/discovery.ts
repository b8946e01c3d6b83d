import { discoveryFileMissing, type MissingDiscovery } from '../../diagnosis/rules/discovery-file-missing';
import type { ApiServer } from '../../model';
import type { Draft, StepInput } from '../draft';
import { waitsAmong, type Topology } from './topology';

export function discoveryStep(api: ApiServer, { host, path, validate }: MissingDiscovery, after: string[]): StepInput {
  return {
    id: `kubernetes/discovery/${host}`,
    host,
    title: 'Write the discovery file',
    why: 'kubeadm validates a join only where this file exists. With it, a join needs no anonymous access.',
    after,
    action: { kind: 'write-discovery', api, host, path, validate },
    undo: 'The file is set aside.',
  };
}

/** For the nodes that joined before anonymous access was removed. */
export function planDiscovery(draft: Draft, api: ApiServer, topology: Topology, after: string[]): string[] {
  const staying = new Set([...topology.survivors, ...topology.workers].map(({ host }) => host));
  const missing = draft.subjectsOf(discoveryFileMissing).filter(({ host }) => staying.has(host));
  if (missing.length > 0 && draft.plan.strategy === 'none') draft.act('repair', 'write the discovery file');
  const waits = waitsAmong(draft, topology, after);
  const optional = draft.choices.gone.length > 0;
  return missing.flatMap((file) => {
    const followUp = { host: file.host, text: `Write ${file.path}.`, command: 'requorum resume', urgent: false };
    return draft.change({ ...discoveryStep(api, file, waits(file.host)), ...(optional && { optional, followUp }) });
  });
}
