import { COMPONENTS, KUBELET_KUBECONFIG } from '../../shared/model/kubernetes';
import { HELD, manifestOf } from '../layouts/static-pod-shell';
import { lines, run, sh } from '../ssh/script';
import { FileKeeper } from '../steps/file-keeper';
import { refusal, type Executor } from '../steps/work';
import { Api } from './api';
import { removeNode } from './nodes';
import { START, STOP } from './restart';

const DISABLE = sh`systemctl -q disable --now kubelet`;

export const retireControlPlane: Executor<'retire-control-plane'> = (
  { api: server, host, addresses, returned },
  scope,
) => {
  const authorityOn = (name: string): Promise<string> =>
    run(scope.shell(name), sh`cat ${server.certificatesDir}/ca.crt 2>/dev/null || true`);
  const files = new FileKeeper(scope, host);
  // With these in place, the next survey would take it for a node that is only stopped, and start it.
  const forget = sh`
    ${files.functions}
    for path in ${[KUBELET_KUBECONFIG, ...COMPONENTS.map((name) => `${HELD}/${name}.yaml`)]}; do set_aside "$path"; done`;
  return {
    commands: [sh`mv ${COMPONENTS.map(manifestOf)} ${HELD}/`, DISABLE],
    async apply() {
      // Without this cluster's authority, the host is blank or is another cluster's by now.
      if ((await authorityOn(host)) !== (await authorityOn(server.host))) return 'unchanged';
      const api = await Api.open(server, scope);
      const nodes = await scope.waitFor('the list of Nodes', () => api.nodes());
      const node = nodes.find(({ address }) => addresses.includes(address));
      // A kubelet can register its Node again, but only a join gives it this role.
      if (returned && node?.isControlPlane) {
        throw refusal(
          `${node.name} is a control-plane Node at this address, so nothing was stopped.`,
          'If it has not joined again, delete that Node and resume.',
        );
      }
      await scope.run(host, lines([STOP, DISABLE, forget]));
      scope.backup(host, files.kept, "Its manifests and its kubelet's credentials");
      if (returned && node) await removeNode(scope, api, node.name);
      return undefined;
    },
    undo: () => files.undo(lines([sh`systemctl -q enable kubelet`, START])),
  };
};
