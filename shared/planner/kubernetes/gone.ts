import { factsOf } from '../../diagnosis/lookup';
import { storedIn } from '../../kubernetes/lookup';
import type { ApiServer } from '../../model/kubernetes';
import { KUBERNETES_FOLDER, MANIFESTS } from '../../model/kubernetes';
import type { Draft } from '../draft';
import { isMember, type GoneHost, type Roster } from './roster';

/** The etcd planner asks about members. This asks about control-plane hosts that run no etcd. */
export function askAboutControlPlanes(draft: Draft, { gone, unreached }: Roster): void {
  const { assessment, choices } = draft;
  for (const { name } of gone.filter((host) => !isMember(draft, host.name))) {
    if (!factsOf(assessment, name)?.kubernetes?.kubeletRuns) continue;
    draft.refuse(`${name} is not gone: it answers, and its kubelet runs. Leave it out of your choices.`);
  }
  const hasOtherWork = draft.plan.strategy !== 'none';
  const spares = assessment.states.filter(({ state }) => state === 'spare').map(({ name }) => name);
  const replacements = spares.filter((name) => factsOf(assessment, name)?.nodeSoftware?.missing.length === 0);
  for (const { name } of [...gone, ...unreached].filter(
    (host) => host.hadControlPlane && !isMember(draft, host.name),
  )) {
    const taken = [
      ...choices.gone.filter(({ host }) => host !== name).map(({ replacement }) => replacement),
      ...draft.plan.decisions.map((open) => (open.kind === 'gone' && !open.answered ? open.recommended : null)),
    ];
    const recommended = replacements.find((spare) => !taken.includes(spare)) ?? null;
    const otherwise = recommended ? `${recommended} is ready to take its place.` : 'No spare host has kubeadm.';
    draft.ask({
      ...{ kind: 'gone', host: name, replacements, recommended },
      question: `Is ${name} gone for good?`,
      advice: `If it can be brought back, do that first. ${otherwise}`,
      flag: `--replace ${name}=NEW or --remove ${name}`,
      answered: choices.gone.some(({ host }) => host === name),
      optional: hasOtherWork,
    });
  }
}

export function deleteNode(draft: Draft, api: ApiServer, gone: GoneHost, after: string[]): string[] {
  const { name, addresses } = gone;
  const node = storedIn(draft.assessment)?.nodes.find((node) => node.name === name || addresses.includes(node.address));
  if (!isMember(draft, name) && gone.replacement === null) draft.act('repair', `remove ${name}`);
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

/** A gone host never blocks the run, so what is left on it becomes a follow-up. */
export function noteLeftovers(draft: Draft, { name, replacement }: GoneHost): void {
  if (replacement === name) return;
  draft.plan.followUps.push({
    host: name,
    text: `If ${name} comes back, stop its control plane. It still holds the cluster's keys, so wipe it before reuse.`,
    command: `systemctl disable --now kubelet && mv ${MANIFESTS} ${KUBERNETES_FOLDER}/manifests-retired && reboot`,
    urgent: false,
  });
}
