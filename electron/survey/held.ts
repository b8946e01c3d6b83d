import { dataPaths, dataPathsIn, type DataPaths, type Instance } from '../../shared/model';
import { ASIDE_ROOT, linesOf, run, sh } from '../host';
import type { Shell } from '../ssh/types';

interface Held {
  isSwapped: boolean;
  /** Set if its own data was moved out, and none has taken its place. A move that was cut off leaves a part in each. */
  aside: { folder: string; paths: DataPaths } | null;
}

/** What the last run that worked on a held member has done with its data. */
export async function readHeld(shell: Shell, member: Instance): Promise<Held> {
  const live = dataPaths(member);
  const original = dataPathsIn('original', member);
  const script = sh`
    cd "$(ls -td ${ASIDE_ROOT}/*/etcd-${member.cluster} 2>/dev/null | head -n 1)/." && [ "$PWD" != / ] || exit 0
    pwd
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
