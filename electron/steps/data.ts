import { dataPaths, type Instance } from '../../shared/model/instance';
import { layoutOf } from '../layouts';
import { lines, sh, type Script } from '../ssh/script';
import { asideData, MOVE, moveData } from './aside';
import { LONG, scriptWork, type Executor, type Scope, type Work } from './work';

function onlyWhileHeld(member: Instance): Script {
  const layout = layoutOf(member);
  return sh`
    if ! ${layout.isHeld} || ${layout.isRunning}; then echo 'etcd has been started here, so its data is not touched.' >&2; exit 1; fi
    ${MOVE}`;
}

/** Moves a stopped member's data aside, and with `thenStaged` moves the staged data into its place. */
export function replaceData(scope: Scope, member: Instance, thenStaged: boolean): Work {
  const [live, original, staged] = [
    dataPaths(member),
    asideData(scope, member, 'original'),
    asideData(scope, member, 'staged'),
  ];
  const [movedOut, movedIn] = [`${original.dataDir}.moved`, `${staged.dataDir}.moved`];
  const moves = [moveData(live, original, movedOut), ...(thenStaged ? [moveData(staged, live, movedIn)] : [])];
  const work = scriptWork(scope, member.host, {
    done: sh`[ -e ${thenStaged ? movedIn : movedOut} ]`,
    apply: lines([onlyWhileHeld(member), ...moves]),
    options: LONG,
  });
  const undone = asideData(scope, member, 'undone');
  return {
    commands: [
      sh`mv ${live.dataDir}/member ${original.dataDir}/`,
      ...(thenStaged ? [sh`mv ${staged.dataDir}/member ${live.dataDir}/`] : []),
    ],
    async apply() {
      const result = await work.apply();
      scope.backup(member.host, original.dataDir, "etcd's data as it was found");
      return result;
    },
    async undo() {
      // A move that was cut short is finished first, so that there is one state to come back from.
      const script = lines([
        sh`[ -e ${original.dataDir} ] && [ ! -e ${original.dataDir}.returned ] || exit 0`,
        sh`[ -e ${movedOut} ] || [ -e ${original.dataDir}/member ] || exit 0`,
        onlyWhileHeld(member),
        ...moves,
        moveData(live, undone, `${undone.dataDir}.moved`),
        moveData(original, live, `${original.dataDir}.returned`),
      ]);
      await scope.run(member.host, script, LONG);
    },
  };
}

export const setAsideData: Executor<'set-aside-data'> = ({ member }, scope) => replaceData(scope, member, false);
