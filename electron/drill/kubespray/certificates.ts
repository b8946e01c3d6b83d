import { lines, sh } from '../../host';
import type { LabHost } from '../host';
import { scriptedImage } from '../images';

export const CERTIFICATES = '/etc/ssl/etcd/ssl';

const SERVICE_NAMES = ['etcd.kube-system.svc.cluster.local', 'etcd.kube-system.svc', 'etcd.kube-system', 'etcd'];

/** A folder with openssl.conf and ssl/*.pem for these members. RSA keys are slow to make, so it is cached. */
export function certificatesFor(members: LabHost[]): Promise<string> {
  const names = ['localhost', ...members.map((host) => host.name), ...SERVICE_NAMES];
  const addresses = [...members.flatMap((host) => [host.address, host.address]), '127.0.0.1', '::1'];
  const config = [
    ...['[req]', 'distinguished_name = subject', '[subject]'],
    ...['[authority]', 'basicConstraints = critical, CA:TRUE', 'subjectKeyIdentifier = hash'],
    ...['[ssl_client]', 'basicConstraints = CA:FALSE', 'extendedKeyUsage = clientAuth, serverAuth'],
    ...['subjectKeyIdentifier = hash', 'authorityKeyIdentifier = keyid, issuer', 'subjectAltName = @alt_names'],
    '[alt_names]',
    ...names.map((name, index) => `DNS.${index + 1} = ${name}`),
    ...addresses.map((address, index) => `IP.${index + 1} = ${address}`),
  ];
  const leaves = members.flatMap(({ name }) =>
    ['member', 'admin', 'node'].map(
      (kind) =>
        sh`issue ${`${kind}-${name}`} ${`etcd-${kind}-${name.split('.')[0]}`} ssl_client -CA ca.pem -CAkey ca-key.pem`,
    ),
  );
  const script = sh`
    printf '%s\\n' ${config} >openssl.conf
    mkdir ssl
    cd ssl
    issue() {
      file=$1 name=$2 section=$3
      shift 3
      openssl req -x509 -config ../openssl.conf -extensions "$section" -subj "/CN=$name" -days 36500 \\
        -newkey rsa:2048 -noenc -keyout "$file-key.pem" -out "$file.pem" "$@"
    }
    issue ca etcd-ca authority
    ${lines(leaves)}`;
  return scriptedImage('certificates', script);
}
