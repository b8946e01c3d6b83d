import { createHash } from 'node:crypto';
import type { DataPaths, EtcdSettings, Instance } from '../../../shared/model';
import { selfSigned } from '../../certificates/sign';
import { requests } from '../../etcd/gateway';
import { sh, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import { hasOwnWal } from './aside';

/** Long enough to open the largest database that etcd supports. */
const TRIAL_SECONDS = 900;
const EC_KEY = sh`ec -pkeyopt ec_paramgen_curve:prime256v1 -pkeyopt ec_param_enc:named_curve`;
const CARRIED = /^(name|advertise-client-urls|quota-backend-bytes)$/;

/**
 * A time-limited etcd on staged data. It and its clients trust only a certificate that is made for this one start, so
 * nothing else can answer in its place, and it can talk to no other member.
 */
interface TrialEtcd {
  /** For building the requests in `work`. */
  instance: Instance;
  command: Script;
  /** Starts it, prints its answer to a first read, runs `work`, and ends it. */
  around(work: Script): Script;
}

export function trialEtcdOf(member: Instance, data: DataPaths, extra: EtcdSettings = {}): TrialEtcd {
  const [certificate, key, log] = [`${data.dataDir}.crt`, `${data.dataDir}.key`, `${data.dataDir}.log`];
  const tls = { 'trusted-ca-file': certificate, 'cert-file': certificate, 'key-file': key, 'client-cert-auth': 'true' };
  const settings = {
    ...Object.fromEntries(Object.entries(member.settings).filter(([setting]) => CARRIED.test(setting))),
    'listen-client-urls': `https://127.0.0.1:${portFor(data)}`,
    'listen-peer-urls': 'https://127.0.0.1:0',
    ...tls,
    ...Object.fromEntries(Object.entries(tls).map(([setting, value]) => [`peer-${setting}`, value])),
  };
  const instance = { ...member, settings };
  const flags = Object.entries({
    ...settings,
    'data-dir': data.dataDir,
    ...(hasOwnWal(data) && { 'wal-dir': data.walDir }),
    // Alone, it elects itself as soon as its timer lets it.
    'heartbeat-interval': 2,
    'election-timeout': 10,
    ...extra,
  }).map(([setting, value]) => `--${setting}=${value}`);
  const command = sh`timeout -s KILL ${TRIAL_SECONDS} etcd ${flags}`;
  // The script ends the process itself, so that it cannot outlive a lost connection.
  const around = (work: Script): Script => sh`
    ${supervisorOf(member).useTools}
    ${selfSigned(certificate, key, '/O=requorum-trial', 'subjectAltName=IP:127.0.0.1', EC_KEY)}
    ${command} >${log} 2>&1 &
    trial=$!; trap 'kill $trial 2>/dev/null' EXIT
    until answer=$(${requests.read(instance)} 2>/dev/null) && [ -z "\${answer##*revision*}" ]; do
      kill -0 $trial 2>/dev/null || { tail -n 5 ${log} >&2; exit 1; }
      sleep 0.02
    done
    echo "$answer"; ${work}
    trap - EXIT; kill $trial; wait $trial || true
    rm ${certificate} ${certificate}.cnf ${key}`;
  return { instance, command, around };
}

/** Below the NodePorts and the ephemeral ports. The path holds the run's id, so a new plan gets past a port in use. */
function portFor({ dataDir }: DataPaths): number {
  return 20_000 + (createHash('sha256').update(dataDir).digest().readUInt16BE() % 10_000);
}
