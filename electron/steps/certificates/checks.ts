import { X509Certificate } from 'node:crypto';
import { refusal } from '../../../shared/errors';
import type { Listener } from '../../../shared/model';
import { SET_CLOCK, SKEW_MS } from '../../../shared/queries/clock';
import { formatDuration } from '../../../shared/words';
import { readCertificates } from '../../certificates/files';
import { run, sh, type Script } from '../../host';
import type { Executor, Scope } from '../work';

/** A server shows its certificate before it asks for the client's, so the handshake may fail after that. */
function handshake({ url }: Listener): Script {
  return sh`timeout 5 openssl s_client -connect ${url.replace(/^\w+:\/\/|\/$/g, '')} </dev/null`;
}

export const checkServed: Executor<'check-served'> = ({ host, listeners }, scope) => ({
  commands: listeners.map(handshake),
  async apply() {
    const shell = scope.shell(host);
    const paths = listeners.map(({ path }) => path);
    const heldIn = await readCertificates(shell, paths);
    const check = async (listener: Listener): Promise<void> => {
      const { url, path } = listener;
      const wanted = heldIn(path);
      const script = sh`${handshake(listener)} | sed -n '/-----BEGIN CERT/,/-----END CERT/p'`;
      scope.ran(host, script);
      await scope.waitFor(`${url} to present ${path}`, async () => {
        const shown = await run(shell, script);
        if (!shown) throw new Error('It presents no certificate.');
        const served = new X509Certificate(shown);
        if (served.fingerprint256 === wanted.fingerprint256) return true;
        throw new Error(`It presents another certificate, valid until ${served.validTo}.`);
      });
      scope.info(`${url} presents ${path}, valid until ${wanted.validTo}.`);
    };
    await Promise.all(listeners.map(check));
  },
});

/** Each clock was read at some moment of its round trip, so only a gap beyond that doubt counts. */
export async function enforceClocks(hosts: readonly string[], scope: Scope): Promise<void> {
  const readings = await Promise.all(
    hosts.map(async (host) => {
      const asked = Date.now();
      const clock = Number(await run(scope.shell(host), sh`date +%s`)) * 1000;
      return { host, least: clock - Date.now(), most: clock + 1000 - asked };
    }),
  );
  for (const ahead of readings) {
    const behind = readings.find(({ most }) => ahead.least - most > SKEW_MS);
    if (!behind) continue;
    throw refusal(
      `The clock of ${ahead.host} is ${formatDuration(ahead.least - behind.most)} ahead of ${behind.host}'s.`,
      `Set the time, and resume. As root on the host that is wrong: ${SET_CLOCK}`,
    );
  }
}
