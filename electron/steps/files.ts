import { distributionOf } from '../../shared/distributions';
import { withoutForceFlag } from '../../shared/formats/force-flag';
import { lines, outputOf, remarked, run, sh } from '../host';
import { supervisorOf } from '../supervisors';
import { FileKeeper } from './file-keeper';
import { scriptWork, type Executor } from './work';

export const configure: Executor<'configure'> = ({ member, changes }, scope) => {
  const { format } = distributionOf(member);
  const files = new FileKeeper(scope, member.host);
  const path = member.install.configFile;
  const changed = Object.entries(changes).flatMap(([setting, value]) => {
    const old = member.settings[setting] ?? null;
    if (old === value) return [];
    const spelt = (sign: string, text: string | null): string[] => (text ? [sign + format.spell(setting, text)] : []);
    return [...spelt('-', old), ...spelt('+', value)];
  });
  return {
    commands: [],
    diffs: changed.length > 0 ? [{ path, lines: changed }] : [],
    apply: async () => ((await files.edit(path, (text) => format.edit(text, changes))) ? undefined : 'unchanged'),
    undo: () => files.undo(),
  };
};

export const removeForceFlag: Executor<'remove-force-flag'> = ({ member, paths }, scope) => {
  const [supervisor, { format }] = [supervisorOf(member), distributionOf(member)];
  const files = new FileKeeper(scope, member.host);
  return {
    commands: [supervisor.reload],
    diffs: paths.map((path) => ({ path, lines: [`-${format.spell('force-new-cluster', 'true')}`] })),
    async apply() {
      for (const path of paths) {
        const clean = path === member.install.configFile ? format.withoutForceFlag : withoutForceFlag;
        await files.edit(path, clean);
        const text = await files.read(path);
        if (clean(text) !== text) throw new Error(`${path} still forces a new cluster.`);
      }
      await scope.run(member.host, supervisor.reload);
    },
  };
};

export const setAsideFiles: Executor<'set-aside-files'> = ({ host, paths }, scope) => {
  const files = new FileKeeper(scope, host);
  const setAside = sh`for path in ${paths}; do set_aside "$path"; done`;
  return scriptWork(scope, host, {
    done: sh`for path in ${paths}; do [ ! -e "$path" ] || return 1; done`,
    apply: lines([files.functions, setAside]),
    commands: [setAside],
    onOutput: (_, wasDone) => wasDone || scope.backup(host, files.kept, 'Files that were set aside'),
    undo: () => files.undo(),
  });
};

/** Streams files from one host to another through memory, with their modes. A file that the source lacks is left out. */
export const copyFiles: Executor<'copy-files'> = ({ from, to, paths }, scope) => {
  const files = new FileKeeper(scope, to);
  const pack = sh`
    set --; for path in ${paths}; do [ ! -e "$path" ] || set -- "$@" "\${path#/}"; done
    tar -C / -chf - --hard-dereference -T /dev/null "$@"`;
  // SSH checks every byte, and tar notices a stream that was cut. New folders get the mode that their files suggest.
  const unpack = sh`
    tar -C "$incoming" -xpf - --no-same-owner
    for path in ${paths}; do
      [ -e "$incoming$path" ] || continue
      case $path in *.pem | *.key) [ -d "\${path%/*}" ] || install -d -m 700 "\${path%/*}" ;; esac
      if cmp -s "$incoming$path" "$path"; then rm "$incoming$path"; else put "$incoming$path" "$path"; echo "$path"; fi
    done`;
  return {
    commands: [remarked(`On ${from}`, pack), remarked(`On ${to}, with that output as its input`, unpack)],
    async apply() {
      scope.ran(from, pack);
      scope.ran(to, unpack);
      const stdin = outputOf(scope.shell(from), pack);
      const receive = lines([files.functions, unpack]);
      const copied = await run(scope.shell(to), receive, { stdin, timeoutMs: 120_000 }).finally(() => stdin.destroy());
      scope.info(copied ? `Copied from ${from}:\n${copied.trim()}` : `${to} has the same files already.`);
      return copied ? undefined : 'unchanged';
    },
    undo: () => files.undo(),
  };
};
