import { dataPaths, dataPathsIn, type DataPaths, type Instance } from '../../shared/model';
import { ASIDE_ROOT, linesOf, run, sh } from '../host';
import type { Shell } from '../ssh/types';

interface Held {
  isSwapped: boolean;
  /** Set if its own data was moved out, and none has taken its place. A move that was cut off leaves a part in each. */
  aside: { folder: string; paths: DataPaths } | null;
}

/** What the last run that stopped a member, or moved its data, has done with that data. */
export async function readHeld(shell: Shell, member: Instance): Promise<Held> {
  const live = dataPaths(member);
  const original = dataPathsIn('original', member);
  // A later run that found it held may have a folder here too, and has none of these in it.
  const marks = ['stopped', 'was-running', 'original', 'staged.moved'].map(
    (mark) => sh`${ASIDE_ROOT}/*/etcd-${member.cluster}/${mark}`,
  );
  const script = sh`
    newest=$(ls -td ${marks} 2>/dev/null | head -n 1); [ -n "$newest" ] || exit 0
    cd "\${newest%/*}"; pwd
    [ ! -e staged.moved ] || [ -e undone ] || echo swapped
    if [ -e original/member ]; then
      [ -e ${live.dataDir}/member ] && [ ! -e original/member.moving ] && { [ ! -e staged ] || [ -e staged.moved ]; } || echo data
    fi
    [ ! -e ${original.walDir} ] || echo log`;
  const [runFolder, ...signs] = linesOf(await run(shell, script));
  const folder = `${runFolder}/original`;
  const { dataDir, walDir } = dataPathsIn(folder, member);
  const paths = { dataDir, walDir: signs.includes('log') ? walDir : live.walDir };
  const aside = signs.includes('data') ? { folder, paths } : null;
  return { isSwapped: signs.includes('swapped'), aside: signs.includes('swapped') ? null : aside };
}
