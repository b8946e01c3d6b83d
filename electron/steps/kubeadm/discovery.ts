import { CONFIG_MAPS } from '../../../shared/model';
import { remarked, run, sh } from '../../host';
import { Api, configMapPath, requests } from '../../kubernetes/api';
import { FileKeeper } from '../file-keeper';
import type { Executor } from '../work';

/** The file comes first and the validation second, on the same host: kubeadm looks for it on the disk. */
export const writeDiscovery: Executor<'write-discovery'> = ({ api: server, host, path, validate }, scope) => {
  const files = new FileKeeper(scope, host);
  const validations = validate.map((file) => sh`kubeadm config validate --config ${file}`);
  return {
    commands: [remarked(`On ${server.host}`, requests.get(configMapPath(CONFIG_MAPS.clusterInfo))), ...validations],
    diffs: [{ path, lines: [`+(the kubeconfig in the ConfigMap ${CONFIG_MAPS.clusterInfo})`] }],
    async apply() {
      const api = await Api.open(server, scope);
      const wanted = await scope.waitFor('cluster-info', () => api.stored(CONFIG_MAPS.clusterInfo, 'kubeconfig'));
      if (!/^\s*server: \S/m.test(wanted)) throw new Error('cluster-info names no server, so no join could use it.');
      const present = await run(scope.shell(host), sh`[ ! -e ${path} ] || cat ${path}`);
      if (present !== wanted) await files.write(path, wanted, '644');
      for (const validation of validations) await scope.run(host, validation);
      return present === wanted ? 'unchanged' : undefined;
    },
    undo: () => files.undo(),
  };
};
