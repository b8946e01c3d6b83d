import { isSeq, parseAllDocuments } from 'yaml';
import { isValidSan, parseConfiguration } from '../../../shared/kubeadm';
import { CONFIG_MAPS, KUBEADM_FILE } from '../../../shared/model';
import { sh } from '../../host';
import { Api, configMapPath, requests } from '../../kubernetes/api';
import { FileKeeper } from '../file-keeper';
import { editConfigMap, restoreConfigMaps } from '../kubernetes/stored';
import type { Executor } from '../work';

/** Replaces `apiServer.certSANs` if kubeadm would reject it. The rest of the text stays, byte for byte. */
export function withSans(text: string, origin: string, names: string[]): string {
  if (parseConfiguration(text, origin).certSans.every(isValidSan)) return text;
  const list = parseAllDocuments(text)
    .map((document) => document.getIn(['apiServer', 'certSANs']))
    .find(isSeq);
  if (!list?.range) throw new Error(`certSANs in ${origin} is not written as a plain list. Correct it by hand.`);
  const [start, end] = list.range;
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const indent = ' '.repeat(start - text.lastIndexOf('\n', start) - 1);
  const items = names.map((name) => `- ${JSON.stringify(name)}`).join(lineEnd + indent);
  const written = list.flow || names.length === 0 ? `${list.flow ? '' : '  '}${JSON.stringify(names)}` : items;
  return text.slice(0, start) + written + (/\s*$/.exec(text.slice(start, end))?.[0] ?? '') + text.slice(end);
}

export const setFileSans: Executor<'set-file-sans'> = ({ host, names }, scope) => {
  const files = new FileKeeper(scope, host);
  const validate = sh`kubeadm config validate --config ${KUBEADM_FILE}`;
  return {
    commands: [validate],
    async apply() {
      const changed = await files.edit(KUBEADM_FILE, (text) => withSans(text, `${host}:${KUBEADM_FILE}`, names));
      await scope.run(host, validate);
      return changed ? undefined : 'unchanged';
    },
    undo: () => files.undo(),
  };
};

export const setStoredSans: Executor<'set-stored-sans'> = ({ api: server, names }, scope) => ({
  commands: [requests.patch(configMapPath(CONFIG_MAPS.kubeadm))],
  async apply() {
    const change = (text: string, key: string): string =>
      key === 'ClusterConfiguration' ? withSans(text, CONFIG_MAPS.kubeadm, names) : text;
    const changed = await editConfigMap(scope, await Api.open(server, scope), CONFIG_MAPS.kubeadm, change);
    return changed ? undefined : 'unchanged';
  },
  undo: () => restoreConfigMaps(scope, server, [CONFIG_MAPS.kubeadm]),
});
