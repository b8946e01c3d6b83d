import type { EtcdSettings } from '../../shared/model/facts';
import type { DataPaths, Instance } from '../../shared/model/instance';
import { localClientUrl, requests } from '../etcd/gateway';
import { layoutOf } from '../layouts';
import { sh, type Script } from '../ssh/script';
import { hasOwnWal } from './aside';

/** Long enough to open the largest database that etcd supports. */
const ONE_SHOT_SECONDS = 900;
const CARRIED =
  /^(name|listen-(client|peer)-urls|advertise-client-urls|quota-backend-bytes|(peer-)?(cert|key|trusted-ca)-file)$/;

/** A time-limited etcd on staged data. */
export interface OneShot {
  /** The member with its own certificates, but on loopback ports that no peer or client knows. */
  instance: Instance;
  command: Script;
  /** Starts it, prints its answer to a first read, runs `work`, and ends it. */
  around(work: Script): Script;
}

export function oneShotOf(member: Instance, data: DataPaths, extra: EtcdSettings = {}): OneShot {
  const instance = onLoopback(member);
  const flags = Object.entries({
    ...Object.fromEntries(Object.entries(instance.settings).filter(([setting]) => CARRIED.test(setting))),
    'data-dir': data.dataDir,
    ...(hasOwnWal(data) && { 'wal-dir': data.walDir }),
    // Alone, it elects itself as soon as its timer lets it.
    'heartbeat-interval': 2,
    'election-timeout': 10,
    ...extra,
  }).map(([setting, value]) => `--${setting}=${value}`);
  const clientAuth = instance.settings['trusted-ca-file'] ? ['--client-cert-auth'] : [];
  const command = sh`timeout -s KILL ${ONE_SHOT_SECONDS} etcd ${flags} ${clientAuth}`;
  const log = `${data.dataDir}.log`;
  // The script ends the process itself, so that it cannot outlive a lost connection.
  const around = (work: Script): Script => sh`
    ${layoutOf(member).useTools}
    ${command} >${log} 2>&1 &
    one_shot=$!; trap 'kill $one_shot 2>/dev/null' EXIT
    until answer=$(${requests.read(instance)} 2>/dev/null) && [ -z "\${answer##*revision*}" ]; do
      kill -0 $one_shot 2>/dev/null || { tail -n 5 ${log} >&2; exit 1; }
      sleep 0.02
    done
    echo "$answer"; ${work}
    trap - EXIT; kill $one_shot; wait $one_shot || true`;
  return { instance, command, around };
}

function onLoopback(member: Instance): Instance {
  const port = member.cluster === 'main' ? 23790 : 23792;
  const peerScheme = member.settings['peer-cert-file'] ? 'https' : 'http';
  const settings = {
    ...member.settings,
    'listen-client-urls': `${new URL(localClientUrl(member)).protocol}//127.0.0.1:${port}`,
    'listen-peer-urls': `${peerScheme}://127.0.0.1:${port + 1}`,
  };
  return { ...member, settings };
}
