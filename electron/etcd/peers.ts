import { RequorumError } from '../../shared/errors';
import type { Instance, PeerProbe } from '../../shared/model';
import { CURL, lines, run, sh } from '../host';
import type { Shell } from '../ssh/types';
import { tlsOptions } from './gateway';

/** Long enough for a lost SYN to be sent again. */
const CONNECT_SECONDS = 1.5;
const CURL_NAME_UNKNOWN = 6;
const CURL_COULD_NOT_CONNECT = 7;
const CURL_TIMED_OUT = 28;

/** Asks each peer port from `instance`'s host, as etcd itself would. The peer port answers even without quorum. */
export async function probePeers(
  shell: Shell,
  instance: Instance,
  urls: readonly string[],
  connectSeconds = CONNECT_SECONDS,
): Promise<PeerProbe[]> {
  if (urls.length === 0) return [];
  const probes = urls.map(
    (url, index) => sh`
      { seen=$(${CURL} --http1.1 --connect-timeout ${connectSeconds} -m 3 ${tlsOptions(instance, 'peer-')} \\
          -o /dev/null -w ' connected=%{time_connect}' ${`${url}/raft/probing`} 2>&1) && code=0 || code=$?
        echo ${index} "$code" "$(printf %s "$seen" | tr '\\n' ' ')"; } &`,
  );
  const output = await run(shell, lines([...probes, sh`wait`]));
  return urls.map((url, index) => {
    const [, code = '', seen = ''] = new RegExp(`^${index} (\\d+) (.*)$`, 'm').exec(output) ?? [];
    return judge(url, Number(code), seen);
  });
}

function judge(url: string, code: number, seen: string): PeerProbe {
  const connectMs = Number(/connected=([\d.]+)/.exec(seen)?.[1] ?? 0) * 1000 || null;
  if (code === 0 && connectMs) return { url, answer: 'answers', connectMs };
  if (connectMs) return { url, answer: 'tls-error', connectMs };
  // Only an attempt that reached the network may count as silence: a broken probe must not make a member look dead.
  if (![CURL_NAME_UNKNOWN, CURL_COULD_NOT_CONNECT, CURL_TIMED_OUT].includes(code)) {
    throw new RequorumError('failed', `${url} could not be tried: ${seen.replace(/connected=.*/, '').trim()}`);
  }
  const waitedMs = Number(/after (\d+) ms/.exec(seen)?.[1] ?? Infinity);
  const refused = code === CURL_COULD_NOT_CONNECT && (/refused/i.test(seen) || waitedMs < 100);
  return { url, answer: refused ? 'refused' : 'silent', connectMs: null };
}
