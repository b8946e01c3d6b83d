import { ADMIN_KUBECONFIG, canRun } from '../../model';
import type { Draft } from '../draft';
import type { Topology } from './topology';

const ENDS_A_STOP = ['start-control-plane', 'join-control-plane', 'retire-control-plane'];

/** Checks the finished steps for a control plane that they would leave down. */
export function reviewControlPlanes(draft: Draft, topology: Topology): void {
  if (!canRun(draft.plan) || !draft.changesHosts) return;
  refuseEndlessStop(draft);
  refuseWithoutKubeconfig(draft, topology);
  for (const host of topology.stranded) {
    draft.risk(`The control plane on ${host} is left as it is, because its etcd stays down.`);
    const text = `The API server on ${host} has no etcd, and may hold old data and addresses. Keep clients away from it until the host is repaired or replaced.`;
    draft.leaveUndone(host, text);
  }
}

function refuseEndlessStop(draft: Draft): void {
  const { steps } = draft.plan;
  for (const { host } of steps.filter(({ action }) => action.kind === 'stop-control-plane')) {
    if (steps.some((step) => step.host === host && ENDS_A_STOP.includes(step.action.kind))) continue;
    draft.refuse(
      `This plan would stop the control plane on ${host} and never start it again. Leave ${host} out of your choices.`,
    );
  }
}

function refuseWithoutKubeconfig(draft: Draft, { survivors }: Topology): void {
  if (draft.choices.kubeconfig) return;
  const other = survivors.find(({ lacksAdmin }) => !lacksAdmin)?.host;
  for (const { host } of survivors.filter(({ lacksAdmin }) => lacksAdmin)) {
    draft.refuse(
      `${ADMIN_KUBECONFIG} on ${host} is missing or cannot be read, so its API server cannot be asked. ` +
        `Put it back, or give another with --kubeconfig ${other ? `${other}:${ADMIN_KUBECONFIG}` : 'HOST:PATH'}.`,
    );
  }
}
