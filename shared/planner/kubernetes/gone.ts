import type { ApiServer } from '../../model';
import { factsOf, hostsOf } from '../../queries/etcd';
import { storedIn } from '../../queries/kubernetes/nodes';
import { recordIn } from '../../queries/record';
import type { Draft } from '../draft';
import { goneQuestion } from '../gone';
import { firstFree } from '../replacements';
import { isMember, type GoneHost, type Topology } from './topology';

/** The etcd planner asks about members. This asks about control-plane hosts that run no etcd. */
export function askAboutControlPlanes(draft: Draft, { gone, unreached }: Topology): void {
  const { assessment } = draft;
  for (const { name, replacement } of gone.filter((host) => !isMember(draft, host.name))) {
    const isRetiring = draft.given.retire?.includes(name);
    if (!isRetiring && !draft.given.gone.some(({ host }) => host === name)) continue;
    draft.act(
      'repair',
      replacement ? `replace ${name} with ${replacement}` : `${isRetiring ? 'retire' : 'remove'} ${name}`,
    );
    if (isRetiring || wasLeaving(draft, name)) continue;
    if (!factsOf(assessment, name)?.kubernetes?.kubeletRuns) continue;
    draft.refuse(`${name} is not gone: it answers, and its kubelet runs. Leave it out of your choices, or retire it.`);
  }
  const hasOtherWork = draft.plan.strategy !== 'none';
  const spares = assessment.states.filter(({ state }) => state === 'spare').map(({ name }) => name);
  const replacements = spares.filter((name) => factsOf(assessment, name)?.nodeSoftware?.missing.length === 0);
  for (const { name, hadControlPlane } of [...gone, ...unreached]) {
    const isSettled = draft.isGone(name) && !draft.given.gone.some(({ host }) => host === name);
    if (
      !hadControlPlane ||
      isMember(draft, name) ||
      isSettled ||
      draft.plan.decisions.some((one) => one.kind === 'gone' && one.host === name)
    )
      continue;
    const recommended = firstFree(draft, name, replacements);
    const otherwise = recommended ? `${recommended} is ready to take its place.` : 'No spare host has kubeadm.';
    draft.ask({ ...goneQuestion(draft, name, replacements, recommended, otherwise), optional: hasOtherWork });
  }
}

/** A run has taken it out already, and it has come back since. */
function wasLeaving({ assessment }: Draft, name: string): boolean {
  return hostsOf(recordIn(assessment)?.intent.former ?? []).includes(name);
}

function deleteNode(draft: Draft, api: ApiServer, gone: GoneHost, after: string[]): string[] {
  const { name, addresses } = gone;
  const node = storedIn(draft.assessment)?.nodes.find((node) => node.name === name || addresses.includes(node.address));
  const command = `kubectl delete node ${node?.name ?? name}`;
  return draft.change({
    id: `kubernetes/delete-node/${name}`,
    host: api.host,
    title: `Delete the Node ${node?.name ?? name}`,
    why: 'Until it is deleted, its pods count as running and its name is taken.',
    after,
    action: { kind: 'delete-node', api, name, addresses },
    optional: true,
    followUp: { host: null, text: `Delete the Node of ${name}.`, command, urgent: false },
    undo: 'This is not undone. A copy of the Node is set aside, and a kubelet that returns registers it again.',
  });
}

/** Takes a gone host out of Kubernetes. Returns the steps after which its Node's name is free. */
export function removeNode(draft: Draft, api: ApiServer, gone: GoneHost, after: string[]): string[] {
  const facts = factsOf(draft.assessment, gone.name);
  // Joining again clears away what is left of the old self.
  if (gone.replacement === gone.name) return facts?.kubernetes ? [] : deleteNode(draft, api, gone, after);
  if (!facts || !gone.hadControlPlane) return deleteNode(draft, api, gone, after);
  if (!facts.failure) return deleteNode(draft, api, gone, retire(draft, api, gone, false, after));
  const deleted = deleteNode(draft, api, gone, after);
  retire(draft, api, gone, true, deleted);
  return deleted;
}

/** A gone host never blocks the run. Its step is skipped, and can be done once the host answers again. */
function retire(draft: Draft, api: ApiServer, gone: GoneHost, isUnreachable: boolean, after: string[]): string[] {
  const { name: host, addresses } = gone;
  const text = `If ${host} comes back, stop its control plane and its kubelet. It still holds the cluster's keys, so wipe it before reuse.`;
  return draft.change({
    id: `kubernetes/retire/${host}`,
    host,
    after,
    skip: isUnreachable ? `${host} is unreachable, and was declared gone.` : null,
    optional: true,
    title: `Stop Kubernetes on ${host}`,
    why: 'Its kubelet would register the Node again, and its controllers could take the lead.',
    action: { kind: 'retire-control-plane', api, host, addresses, returned: isUnreachable },
    followUp: { host, text, command: 'requorum resume', urgent: false },
    undo: 'It is started again.',
  });
}
