import { split } from 'shlex';
import type { ClusterKey } from '../../shared/model/facts';
import { exists } from '../host/presence';
import { sh, type Script } from '../host/script';
import { onlyIf, readWholeSections } from '../host/sections';
import { parseEnvFile, settingOf } from '../../shared/formats/env-file';
import { hasForceFlag } from '../../shared/formats/force-flag';
import { knownSettings, type Detected, type Detector } from './supervisor';
import { holdFile } from './systemd';

const UNITS: Record<ClusterKey, string> = { main: 'etcd.service', events: 'etcd-events.service' };
const PROPERTIES = 'FragmentPath,Environment,EnvironmentFiles,ExecStart,MainPID,ActiveState,SubState';
const FILE_MARK = '\x1c';

/** The unit's properties, then each file that defines it. They are read from disk, as the next boot would. */
function describeUnit(unit: string): Script {
  return sh`
    shown=$(systemctl show -p ${PROPERTIES} ${unit}) || exit
    printf '%s\\n' "$shown"
    program=$(printf '%s\\n' "$shown" | sed -n 's/^ExecStart={ path=\\([^ ]*\\).*/\\1/p')
    [ ! -f "$program" ] || [ "$(head -c 2 "$program")" != '#!' ] || echo Wrapped=yes
    for file in $(printf '%s\\n' "$shown" | sed -n 's/^FragmentPath=//p; s/^EnvironmentFiles=\\([^ ]*\\).*/\\1/p') \\
      /etc/systemd/system/${unit}.d/*.conf /run/systemd/system/${unit}.d/*.conf; do
      ! ${exists(sh`"$file"`)} || [ ! -f "$file" ] || { printf '\\034%s\\n' "$file"; cat "$file"; }
    done`;
}

const isInstalled = (unit: string): Script =>
  sh`[ -e /etc/systemd/system/${unit} ] || [ -e /lib/systemd/system/${unit} ] || [ -e /usr/lib/systemd/system/${unit} ]`;

export const detectSystemd: Detector = async (shell) => {
  const seen = await readWholeSections(shell, {
    ...onlyIf(isInstalled(UNITS.main), { main: describeUnit(UNITS.main) }),
    ...onlyIf(isInstalled(UNITS.events), { events: describeUnit(UNITS.events) }),
  });
  const units = [parseUnit('main', seen.main), parseUnit('events', seen.events)];
  return {
    installed: units.flatMap(({ installed }) => installed),
    unsupported: units.find(({ unsupported }) => unsupported)?.unsupported ?? null,
  };
};

export function parseUnit(cluster: ClusterKey, output: string): Detected {
  const [shown = '', ...dumps] = output.split(FILE_MARK);
  const all = (property: string): string[] =>
    [...shown.matchAll(new RegExp(`^${property}=(.*)$`, 'gm'))].map(([, value = '']) => value);
  const one = (property: string): string => all(property)[0] ?? '';
  const [, binary, commandLine = ''] = /path=(\S+) ; argv\[\]=\S+(.*?) ;/.exec(one('ExecStart')) ?? [];
  if (!binary) return { installed: [], unsupported: null };

  const unit = UNITS[cluster];
  const files = new Map(dumps.map((dump) => [dump.slice(0, dump.indexOf('\n')), dump.slice(dump.indexOf('\n') + 1)]));
  const envFiles = all('EnvironmentFiles')
    .map((entry) => entry.split(' ')[0] ?? '')
    .filter((path) => files.has(path) && !path.startsWith('/run/requorum/'));
  const fromUnit = split(one('Environment')).flatMap((assignment) => {
    const [variable = '', ...value] = assignment.split('=');
    const setting = settingOf(variable);
    return setting ? [[setting, value.join('=')] as const] : [];
  });
  const settings = knownSettings([...fromUnit, ...envFiles.flatMap((path) => parseEnvFile(files.get(path) ?? ''))]);
  const configFile = envFiles.findLast((path) => files.get(path)?.includes('ETCD_INITIAL_CLUSTER=')) ?? envFiles.at(-1);

  const flags = knownSettings([...commandLine.matchAll(/ --?([\w-]+)/g)].map(([, flag = '']) => [flag, '']));
  delete flags['force-new-cluster'];
  if (one('Wrapped') || !/\/etcd(-events)?$/.test(binary)) {
    return { installed: [], unsupported: 'etcd in Docker or another wrapper' };
  }
  if (!configFile || Object.keys(flags).length > 0 || settings['config-file']) {
    return { installed: [], unsupported: 'an etcd that is not configured by an environment file' };
  }
  const failing = one('ActiveState') === 'failed' || one('SubState').startsWith('auto-restart');
  const forcedOnDisk = [...files].filter(([, text]) => hasForceFlag(text)).map(([path]) => path);
  // Someone took the flag out of the unit, but systemd still has it until it is told to reload.
  const isLoadedForced = hasForceFlag(`${commandLine} ${one('Environment')}`);
  const held = files.has(holdFile(unit));
  const installed = {
    cluster,
    install: { layout: 'systemd', unit, unitFile: one('FragmentPath'), configFile, binary },
    settings,
    process: Number(one('MainPID')) > 0 ? 'running' : failing && !held ? 'crashing' : 'stopped',
    held,
    forceFlagIn: forcedOnDisk.length === 0 && isLoadedForced ? [one('FragmentPath')] : forcedOnDisk,
  } satisfies Detected['installed'][number];
  return { installed: [installed], unsupported: null };
}
