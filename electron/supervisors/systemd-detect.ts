import { recognise } from '../../shared/distributions';
import type { Launch } from '../../shared/distributions/distribution';
import { parseEnvFile, settingsIn } from '../../shared/formats/env-file';
import { parseFlags } from '../../shared/formats/flags';
import { hasForceFlag } from '../../shared/formats/force-flag';
import type { ClusterKey } from '../../shared/model';
import { EXISTS, onlyIf, parseFiles, readText, readWholeSections, run, SEND_AS, sh, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { merged, unsupported, type Detected, type Detector, type Installed } from './supervisor';
import { holdFile } from './systemd';
import { split } from 'shlex';

const UNITS: Record<ClusterKey, string> = { main: 'etcd.service', events: 'etcd-events.service' };
const PROPERTIES = 'FragmentPath,Environment,EnvironmentFiles,ExecStart,User,MainPID,ActiveState,SubState';

/** The unit's properties, then each file that defines it. They are read from disk, as the next boot would. */
function describeUnit(unit: string): Script {
  return sh`
    shown=$(systemctl show -p ${PROPERTIES} ${unit}) || exit
    printf '%s\\n' "$shown"
    program=$(printf '%s\\n' "$shown" | sed -n 's/^ExecStart={ path=\\([^ ]*\\).*/\\1/p')
    [ ! -f "$program" ] || [ "$(head -c 2 "$program")" != '#!' ] || echo Wrapped=yes
    for file in $(printf '%s\\n' "$shown" | sed -n 's/^FragmentPath=//p; s/^EnvironmentFiles=\\([^ ]*\\).*/\\1/p') \\
      /etc/systemd/system/${unit}.d/*.conf /run/systemd/system/${unit}.d/*.conf; do
      ! ${EXISTS} "$file" || [ ! -f "$file" ] || ${SEND_AS} "$file" <"$file"
    done`;
}

const isInstalled = (unit: string): Script =>
  sh`[ -e /etc/systemd/system/${unit} ] || [ -e /lib/systemd/system/${unit} ] || [ -e /usr/lib/systemd/system/${unit} ]`;

export const detectSystemd: Detector = async (shell) => {
  const seen = await readWholeSections(shell, {
    ...onlyIf(isInstalled(UNITS.main), { main: describeUnit(UNITS.main) }),
    ...onlyIf(isInstalled(UNITS.events), { events: describeUnit(UNITS.events) }),
  });
  return merged(await Promise.all([parseUnit('main', seen.main, shell), parseUnit('events', seen.events, shell)]));
};

export async function parseUnit(cluster: ClusterKey, output: string, shell: Shell): Promise<Detected> {
  const all = (property: string): string[] =>
    [...output.matchAll(new RegExp(`^${property}=(.*)$`, 'gm'))].map(([, value = '']) => value);
  const one = (property: string): string => all(property)[0] ?? '';
  const [, binary, commandLine = ''] = /path=(\S+) ; argv\[\]=\S+(.*?) ;/.exec(one('ExecStart')) ?? [];
  if (!binary) return unsupported(null);
  if (one('Wrapped') || !/\/etcd(-events)?$/.test(binary)) return unsupported('etcd in Docker or another wrapper');

  const files = parseFiles(output);
  const envFiles = all('EnvironmentFiles')
    .map((entry) => entry.split(' ')[0] ?? '')
    .filter((path) => files.has(path) && !path.startsWith('/run/requorum/'))
    .map((path) => ({ path, text: files.get(path) ?? '' }));
  const variables = split(one('Environment')).map((assignment) => assignment.split(/=(.*)/s) as [string, string]);
  const launch: Launch = {
    supervisor: 'systemd',
    cluster,
    user: one('User') || 'root',
    flags: Object.fromEntries(parseFlags(commandLine.split(' '))),
    environment: {
      ...settingsIn(variables),
      ...Object.fromEntries(envFiles.flatMap(({ text }) => parseEnvFile(text))),
    },
    files: envFiles,
    read: (path) => readText(shell, path),
    // A host that is being set up may have the unit before the program.
    version: () => run(shell, sh`[ ! -e ${binary} ] || ${binary} --version`),
  };
  const known = (await recognise(launch)) ?? 'an etcd that is not configured by an environment file';
  if (typeof known === 'string') return unsupported(known);

  const { settings, distribution, configFile } = known;
  const [unit, unitFile] = [UNITS[cluster], one('FragmentPath')];
  const failing = one('ActiveState') === 'failed' || one('SubState').startsWith('auto-restart');
  const forcedOnDisk = [...files].filter(([, text]) => hasForceFlag(text)).map(([path]) => path);
  if (!files.has(configFile) && settings['force-new-cluster'] === 'true') forcedOnDisk.push(configFile);
  // Someone took the flag out of the unit, but systemd still has it until it is told to reload.
  const isLoadedForced = hasForceFlag(`${commandLine} ${one('Environment')}`);
  const held = files.has(holdFile(unit));
  const installed: Installed = {
    cluster,
    install: { supervisor: 'systemd', unit, unitFile, binary, distribution, configFile },
    settings,
    process: Number(one('MainPID')) > 0 ? 'running' : failing && !held ? 'crashing' : 'stopped',
    held,
    forceFlagIn: forcedOnDisk.length === 0 && isLoadedForced ? [unitFile] : forcedOnDisk,
  };
  return { installed: [installed], unsupported: null };
}
