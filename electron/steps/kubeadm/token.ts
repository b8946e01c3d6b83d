import { createHash, randomBytes } from 'node:crypto';
import { run, sh, type Script } from '../../host';
import { requests, type Api } from '../../kubernetes/api';
import { retry, type Scope } from '../work';

const SECRETS = '/api/v1/namespaces/kube-system/secrets';
const TYPE = 'bootstrap.kubernetes.io/token';
/** Should the run die, the cluster itself ends the token after this long. */
const LIFETIME_SECONDS = 900;

/** The public half follows from the host's name, so that any later try can find and revoke an earlier one's token. */
function tokenId(host: string): string {
  return createHash('sha256').update(`requorum ${host}`).digest('hex').slice(0, 6);
}

const tokenPath = (host: string): string => `${SECRETS}/bootstrap-token-${tokenId(host)}`;

export const CREATE_TOKEN = requests.create(SECRETS);
export const revocation = (host: string): Script => requests.delete(tokenPath(host));

export async function revokeToken(scope: Scope, api: Api, host: string): Promise<void> {
  const existed = await retry(scope, 'the token to be revoked', () => api.delete(tokenPath(host)));
  if (existed) scope.info('The join token is revoked.');
}

/** A token that lets one kubelet ask for its certificate. It cannot sign cluster-info. */
export async function createToken(scope: Scope, api: Api, host: string): Promise<string> {
  const [id, secret] = [tokenId(host), randomBytes(8).toString('hex')];
  const now = Number(await run(scope.shell(api.server.host), sh`date +%s`));
  const stringData = {
    description: `Requorum joins ${host}.`,
    'token-id': id,
    'token-secret': secret,
    expiration: new Date((now + LIFETIME_SECONDS) * 1000).toISOString().replace('.000', ''),
    'usage-bootstrap-authentication': 'true',
    'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
  };
  const metadata = { name: `bootstrap-token-${id}` };
  await api.create(SECRETS, { apiVersion: 'v1', kind: 'Secret', type: TYPE, metadata, stringData });
  return `${id}.${secret}`;
}
