import type { LabHost } from '../../electron/drill/host';
import { machine } from '../../electron/drill/machine';
import { run, sh } from '../../electron/host';

/** Logging in changes these. */
const LOGS = /^var\/(log|lib\/(systemd|sudo|wtmpdb|lastlog))\b/;
/** A running etcd changes these by itself. */
const LIVE_DATA = /(\/snap\/db|\.wal|\/\d\.tmp) .*/;

async function fingerprintOf(host: LabHost) {
  const list = sh`-type d -printf '%P/ %m %U\\n' -o -printf '%P %m %U %s %T@ %l\\n'`;
  const disk = await run(machine, sh`find ${host.folder}/upper ${list}`);
  const inMemory = sh`
    pgrep -l '^(etcd|kube.*)$' | sed 's/^/process /'
    find /tmp /run/systemd/system /run/systemd/transient /run/requorum* -mindepth 1 2>/dev/null || true`;
  const live = host.isOn ? await host.run(inMemory) : '';
  const files = disk.split('\n').filter((line) => !LOGS.test(line));
  const stable = /^process \d+ etcd$/m.test(live) ? files.map((line) => line.replace(LIVE_DATA, '$1')) : files;
  return [...stable, ...live.split('\n')].sort();
}

/** Each host's files and cluster processes. Two equal fingerprints mean that nothing was changed in between. */
export async function fingerprint(hosts: LabHost[]) {
  return Object.fromEntries(await Promise.all(hosts.map(async (host) => [host.name, await fingerprintOf(host)])));
}
