import { PassThrough } from 'node:stream';
import { promisify } from 'node:util';
import { layoutOf } from '../supervisors';
import { hasForceFlag, withoutForceFlag } from '../../shared/formats/force-flag';
import { lines, run, sh } from '../host/script';
import { FileKeeper } from './file-keeper';
import { remarked, scriptWork, type Executor } from './work';

export const configure: Executor<'configure'> = ({ member, changes }, scope) => {
  const layout = layoutOf(member);
  const files = new FileKeeper(scope, member.host);
  const path = member.install.configFile;
  const changed = Object.entries(changes).flatMap(([setting, value]) => {
    const old = member.settings[setting] ?? null;
    if (old === value) return [];
    const spelt = (sign: string, text: string | null): string[] => (text ? [sign + layout.spell(setting, text)] : []);
    return [...spelt('-', old), ...spelt('+', value)];
  });
  return {
    commands: [],
    diffs: changed.length > 0 ? [{ path, lines: changed }] : [],
    apply: async () => ((await files.edit(path, (text) => layout.configure(text, changes))) ? undefined : 'unchanged'),
    undo: () => files.undo(),
  };
};

export const removeForceFlag: Executor<'remove-force-flag'> = ({ member, paths }, scope) => {
  const layout = layoutOf(member);
  const files = new FileKeeper(scope, member.host);
  return {
    commands: [layout.reload],
    diffs: paths.map((path) => ({ path, lines: [`-${layout.spell('force-new-cluster', 'true')}`] })),
    async apply() {
      for (const path of paths) {
        await files.edit(path, withoutForceFlag);
        if (hasForceFlag(await files.read(path))) throw new Error(`${path} still forces a new cluster.`);
      }
      await scope.run(member.host, layout.reload);
    },
  };
};

export const setAsideFiles: Executor<'set-aside-files'> = ({ host, paths }, scope) => {
  const files = new FileKeeper(scope, host);
  const setAside = sh`for path in ${paths}; do set_aside "$path"; done`;
  const work = scriptWork(scope, host, {
    done: sh`for path in ${paths}; do [ ! -e "$path" ] || return 1; done`,
    apply: lines([files.functions, setAside]),
  });
  return {
    commands: [setAside],
    async apply() {
      const result = await work.apply();
      if (!result) scope.backup(host, files.kept, 'Files that were set aside');
      return result;
    },
    undo: () => files.undo(),
  };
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
      const pipe = new PassThrough();
      const write = promisify<Buffer, void>((chunk, done) => void pipe.write(chunk, done));
      scope.ran(from, pack);
      scope.ran(to, unpack);
      const received = run(scope.shell(to), lines([files.functions, unpack]), { stdin: pipe, timeoutMs: 120_000 });
      const sent = run(scope.shell(from), pack, {
        onStdout: (chunk) => Promise.race([write(chunk), received.then(() => {})]),
      });
      sent.then(
        () => pipe.end(),
        (error: Error) => pipe.destroy(error),
      );
      const [, copied] = await Promise.all([sent, received]);
      scope.info(copied ? `Copied from ${from}:\n${copied.trim()}` : `${to} has the same files already.`);
      return copied ? undefined : 'unchanged';
    },
    undo: () => files.undo(),
  };
};
