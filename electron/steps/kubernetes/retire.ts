import { refusal } from '../../../shared/errors';
import { COMPONENTS, KUBELET_KUBECONFIG } from '../../../shared/model';
import { lines, remarked, sh } from '../../host';
import { Api } from '../../kubernetes/api';
import { HELD } from '../../kubernetes/static-pods';
import { FileKeeper } from '../file-keeper';
import type { Executor } from '../work';
import { DELETE_NODE, removeNode } from './nodes';
import { whichCluster } from './own-cluster';
import { START, STOP, STOPPING } from './restart';

const DISABLE = sh`systemctl -q disable --now kubelet`;
const HELD_MANIFESTS = COMPONENTS.map((name) => `${HELD}/${name}.yaml`);
/** With these in place, the next survey would take it for a node that is only stopped, and start it. */
const FORGET = sh`for path in ${[KUBELET_KUBECONFIG, ...HELD_MANIFESTS]}; do set_aside "$path"; done`;

export const retireControlPlane: Executor<'retire-control-plane'> = (action, scope) => {
  const { api: server, host, addresses, returned } = action;
  const files = new FileKeeper(scope, host);
  return {
    commands: [...STOPPING, DISABLE, FORGET, ...(returned ? [remarked('If it has a Node again', DELETE_NODE)] : [])],
    async apply() {
      if ((await whichCluster(scope, host)) === 'none') return 'unchanged';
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
      await scope.run(host, lines([STOP, DISABLE, files.functions, FORGET]));
      scope.backup(host, files.kept, "Its manifests and its kubelet's credentials");
      if (returned && node) await removeNode(scope, api, node.name);
      return undefined;
    },
    undo: () => files.undo(lines([sh`systemctl -q enable kubelet`, START])),
  };
};
