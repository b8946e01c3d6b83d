import { readText, run, sh, shellFunction, type Script } from '../host';
import { presentPath } from '../kubernetes/static-pods';
import type { Scope } from './work';

const KEEP_IN = shellFunction('keep.sh', 'keep_in');
const PUT_BACK = shellFunction('keep.sh', 'put_back');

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

  /** After this, a script may use `put`, `set_aside` and `$incoming`. */
  get functions(): Script {
    return sh`${KEEP_IN} ${this.folder}`;
  }

  async read(path: string): Promise<string> {
    const shell = this.scope.shell(this.host);
    return readText(shell, await presentPath(shell, path));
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
    const script = sh`[ -e ${this.folder}/paths ] || exit 0\n${PUT_BACK} ${this.folder}\n${then}`;
    await this.scope.run(this.host, script);
  }
}
