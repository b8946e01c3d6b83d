import { presentPath } from '../kubernetes/static-pods';
import { sh, run, type Script } from '../host/script';
import { makeFolder, MOVE } from './etcd/aside';
import type { Scope } from './work';

/** Changes files on one host for one step, keeping what was there, so that nothing is lost and undo is exact. */
export class FileKeeper {
  /** Originals lie under this folder, each at its own full path. */
  readonly kept: string;
  private readonly folder: string;

  constructor(
    private readonly scope: Scope,
    private readonly host: string,
  ) {
    this.folder = `${scope.plan.asideFolder}/files/${encodeURIComponent(scope.step.id.replaceAll('/', '.'))}`;
    this.kept = `${this.folder}/original`;
  }

  /**
   * Shell functions. `put NEW PATH` makes a complete file appear at PATH in one move, with NEW's owner and mode.
   * `set_aside PATH` takes a file away. `$incoming` is a private folder to build files in.
   */
  get functions(): Script {
    return sh`
      ${MOVE}
      aside=${this.folder}; incoming=$aside/incoming; rm -rf "$incoming"; ${makeFolder(`${this.folder}/incoming`)}
      keep() {
        ! grep -qsxF "$1" "$aside/paths" || return 0
        if [ -e "$1" ]; then mkdir -p "$aside/original\${1%/*}"; cp -a "$1" "$aside/original$1"; sync "$aside/original$1"; fi
        echo "$1" >>"$aside/paths"
      }
      put() {
        keep "$2"; [ -d "\${2%/*}" ] || mkdir -p "\${2%/*}"
        beside=\${2%/*}/.\${2##*/}.$$.requorum; mv -f "$1" "$beside"; sync "$beside"; mv -fT "$beside" "$2"
        ! command -v restorecon >/dev/null || restorecon "$2"
      }
      set_aside() { keep "$1"; rm -f "$1"; }`;
  }

  /** Never recorded, since files can hold secrets. */
  async read(path: string): Promise<string> {
    const shell = this.scope.shell(this.host);
    return run(shell, sh`cat ${await presentPath(shell, path)}`);
  }

  /** An existing file keeps its owner and mode. `then` runs in the same round trip. */
  async write(path: string, text: string, mode = '600', then: Script = sh`:`): Promise<void> {
    const script = sh`
      ${this.functions}
      if [ -e ${path} ]; then cp -pL ${path} "$incoming/file"; else install -m ${mode} /dev/null "$incoming/file"; fi
      cat >"$incoming/file"
      [ "$(wc -c <"$incoming/file")" -eq ${Buffer.byteLength(text)} ] || { echo 'The file arrived in part.' >&2; exit 1; }
      put "$incoming/file" "$(readlink -m ${path})"
      ${then}`;
    await run(this.scope.shell(this.host), script, { stdin: text });
    this.scope.info(`Wrote ${path} on ${this.host}.`);
  }

  /** Resolves to false if `change` leaves the text as it is. */
  async edit(usualPath: string, change: (text: string) => string, then?: Script): Promise<boolean> {
    const path = await presentPath(this.scope.shell(this.host), usualPath);
    const before = await this.read(path);
    const after = change(before);
    if (after === before) return false;
    await this.write(path, after, undefined, then);
    this.scope.backup(this.host, this.kept + path, `${path} as it was`);
    return true;
  }

  /** Puts every original back. What the step had put in its place is set aside in turn. */
  async undo(then: Script = sh`:`): Promise<void> {
    await this.scope.run(
      this.host,
      sh`
        aside=${this.folder}; [ -e "$aside/paths" ] || exit 0
        while IFS= read -r path; do
          undone=$aside/undone$path
          if [ -e "$path" ] && [ ! -e "$undone" ]; then mkdir -p "\${undone%/*}"; cp -a "$path" "$undone"; fi
          if [ -e "$aside/original$path" ]; then
            beside=\${path%/*}/.\${path##*/}.requorum; cp -a "$aside/original$path" "$beside"; mv -fT "$beside" "$path"
          else rm -f "$path"; fi
        done <"$aside/paths"
        ${then}`,
    );
  }
}
