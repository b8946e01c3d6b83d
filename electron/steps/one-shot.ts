import type { EtcdSettings } from '../../shared/model/facts';
import type { DataPaths, Instance } from '../../shared/model/instance';
import { requests } from '../etcd/gateway';
import { layoutOf } from '../layouts';
import { sh, type Script } from '../ssh/script';
import { hasOwnWal } from './aside';
import { refusal, type Scope } from './work';

/** Long enough to open the largest database that etcd supports. */
const ONE_SHOT_SECONDS = 900;
const CARRIED = /^(name|advertise-client-urls|quota-backend-bytes)$/;
/** Nothing else can reach it or answer in its place, so it needs no TLS. */
const LISTEN = { 'listen-client-urls': 'http://127.0.0.1:23790', 'listen-peer-urls': 'http://127.0.0.1:23791' };

/** Runs the command that follows in a new network namespace, which has nothing but its own loopback. */
const ISOLATED = sh`unshare -n sh -c 'ip link set lo up && exec "$@"' sh`;

/** A time-limited etcd on staged data, in a network namespace of its own. */
export interface OneShot {
  /** For building requests to it. They reach it only when prefixed with the shell function `inside`. */
  instance: Instance;
  command: Script;
  /** Starts it, prints its answer to a first read, runs `work`, and ends it. */
  around(work: Script): Script;
}

export function oneShotOf(member: Instance, data: DataPaths, extra: EtcdSettings = {}): OneShot {
  const carried = Object.entries(member.settings).filter(([setting]) => CARRIED.test(setting));
  const instance = { ...member, settings: { ...Object.fromEntries(carried), ...LISTEN } };
  const flags = Object.entries({
    ...instance.settings,
    'data-dir': data.dataDir,
    ...(hasOwnWal(data) && { 'wal-dir': data.walDir }),
    // Alone, it elects itself as soon as its timer lets it.
    'heartbeat-interval': 2,
    'election-timeout': 10,
    ...extra,
  }).map(([setting, value]) => `--${setting}=${value}`);
  const command = sh`${ISOLATED} timeout -s KILL ${ONE_SHOT_SECONDS} etcd ${flags}`;
  const log = `${data.dataDir}.log`;
  // The script ends the process itself, so that it cannot outlive a lost connection.
  // For its first moments the process is still in the host's namespace, which `inside` must never enter.
  const around = (work: Script): Script => sh`
    ${layoutOf(member).useTools}
    ${command} >${log} 2>&1 &
    one_shot=$!; trap 'kill $one_shot 2>/dev/null' EXIT
    inside() { [ ! /proc/$one_shot/ns/net -ef /proc/self/ns/net ] && nsenter -t $one_shot -n "$@"; }
    until answer=$(inside ${requests.read(instance)} 2>/dev/null) && [ -z "\${answer##*revision*}" ]; do
      kill -0 $one_shot 2>/dev/null || { tail -n 5 ${log} >&2; exit 1; }
      sleep 0.02
    done
    echo "$answer"; ${work}
    trap - EXIT; kill $one_shot; wait $one_shot || true`;
  return { instance, command, around };
}

export async function requireIsolation(scope: Scope, host: string): Promise<void> {
  const { code, stderr } = await scope.shell(host).exec(sh`${ISOLATED} nsenter --net=/proc/self/ns/net true`.text);
  if (code === 0) return;
  throw refusal(
    `${host} cannot make a network namespace, in which the new data is tried out: ${stderr.trim()}`,
    'Install iproute2 and util-linux there, then make a new plan.',
  );
}
