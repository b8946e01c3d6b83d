import { COMPONENTS } from '../../model';
import { controlPlanesIn, hasStackedEtcd, isWell } from '../../queries/kubernetes/nodes';
import { agree, listOf } from '../../words';
import type { Rule } from '../rule';

export const controlPlaneDown: Rule<'control-plane-down'> = {
  id: 'control-plane-down',
  find(observation) {
    // Without etcd no API server works, and etcd's own finding says so.
    if (observation.clusters.some(({ quorum }) => quorum !== 'held')) return [];
    const members = observation.clusters[0]?.members ?? [];
    return controlPlanesIn(observation).flatMap((server) => {
      const { host, running, held, kubeletRuns, complaint } = server;
      const ownMember = hasStackedEtcd(observation, host) ? members.find((member) => member.host === host) : undefined;
      if (isWell(server) || (ownMember && ownMember.state !== 'serving')) return [];
      const down = COMPONENTS.filter((component) => !running.includes(component));
      const signs = [
        held && 'A run that did not finish has stopped it.',
        !kubeletRuns && 'The kubelet does not run.',
        down.length > 0 && `No container of ${listOf(down)} runs.`,
        complaint && `/readyz: ${complaint}`,
      ];
      return {
        severity: 'problem',
        hosts: [host],
        summary:
          down.length > 0
            ? `${listOf(down)} ${agree(down, 'is', 'are')} down on ${host}.`
            : `The API server on ${host} runs, but is not ready.`,
        evidence: signs.flatMap((sign) => (sign ? { host, text: sign } : [])),
        repair: `${held ? 'Start' : 'Restart'} the control plane there.`,
      };
    });
  },
};
