import { RequorumError } from '../../shared/errors';
import { selectContext } from '../../shared/kubeadm';
import { textOf, type Mapping } from '../../shared/kubeadm/yaml';
import { formatPlace, type Place } from '../../shared/model';
import { placeBeside, readPlace, type Hosts } from '../host';

/** One context, which refers to no file. It holds credentials. */
interface Context {
  name: string;
  cluster: Mapping;
  user: Mapping;
}

const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key'];

/** Reads a kubeconfig, and the files that it refers to, on the machine that `place` names. */
export async function loadKubeconfig(place: Place, context: string | undefined, hosts: Hosts): Promise<Context> {
  const origin = formatPlace(place);
  const { name, cluster, user } = selectContext(await readPlace(place, hosts), origin, context);
  if (user.exec || user['auth-provider']) {
    throw new RequorumError(
      'input',
      `The context "${name}" in ${origin} logs in through a plugin, which Requorum does not run.`,
      'Choose a context with a client certificate or a token, or leave out --kubeconfig to use the admin kubeconfig.',
    );
  }
  const read = (reference: string): Promise<string> => readPlace(placeBeside(place, reference), hosts);
  const embed = async ({ tokenFile, ...section }: Mapping): Promise<Mapping> => {
    for (const field of FILE_FIELDS) {
      const reference = textOf(section[field]);
      section[field] = undefined;
      if (reference) section[`${field}-data`] ||= Buffer.from(await read(reference)).toString('base64');
    }
    return textOf(tokenFile) ? { ...section, token: (await read(textOf(tokenFile))).trim() } : section;
  };
  const [wholeCluster, wholeUser] = await Promise.all([embed(cluster), embed(user)]);
  return { name, cluster: wholeCluster, user: wholeUser };
}
