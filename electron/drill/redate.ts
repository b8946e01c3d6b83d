import { sh } from '../host';
import type { LabHost } from './host';

export interface Ca {
  host: LabHost;
  certFile: string;
  keyFile: string;
}

const PEM = /-----BEGIN CERTIFICATE-----[^]+?-----END CERTIFICATE-----\n/;
const EMBEDDED = /(?<=client-certificate-data: )\S+/;

const inDays = (days: number): string =>
  new Date(Date.now() + days * 86_400_000).toISOString().replace(/[-:T]|\.\d+/g, '');

/** Signs the certificate in a file or a kubeconfig again, as a year's certificate with so many days left. */
export async function redate(
  [first, ...copies]: [LabHost, ...LabHost[]],
  path: string,
  { host, certFile, keyFile }: Ca,
  daysLeft: number,
  names?: string,
): Promise<void> {
  const text = await first.run(sh`cat ${path}`);
  const embedded = EMBEDDED.exec(text)?.[0];
  const extensions = names ? sh`echo subjectAltName=${names} >/run/names; set -- -extfile /run/names` : sh`set --`;
  const signed = await host.run(
    sh`
      ${extensions}
      openssl x509 -CA ${certFile} -CAkey ${keyFile} -not_before ${inDays(daysLeft - 365)} -not_after ${inDays(daysLeft)} "$@"`,
    { stdin: embedded ? Buffer.from(embedded, 'base64') : PEM.exec(text)?.[0] },
  );
  const stdin = embedded ? text.replace(EMBEDDED, Buffer.from(signed).toString('base64')) : text.replace(PEM, signed);
  for (const holder of [first, ...copies]) await holder.run(sh`cat >${path}`, { stdin });
}
