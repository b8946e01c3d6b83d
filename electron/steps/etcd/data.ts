import { refusal } from '../../../shared/errors';
import { dataPaths, dataPathsIn, isWalApart, type Instance } from '../../../shared/model';
import { lines, linesOf, MOVE, run, sh, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, scriptWork, type Executor, type Scope, type Work } from '../work';
import { asideData, dataFolders, moveData, movesOf } from './aside';
import { undoGuard } from './undo-guard';

function onlyWhileHeld(member: Instance): Script {
  const supervisor = supervisorOf(member);
  return sh`
    if ! ${supervisor.isHeld} || ${supervisor.isRunning}; then echo 'etcd has been started here, so its data is not touched.' >&2; exit 1; fi`;
}

/** A mount would move along with its folder, and at the next boot would lay the old files over the new ones. */
export async function refuseMountsInData(scope: Scope, member: Instance): Promise<void> {
  const script = sh`
    for folder in ${dataFolders(dataPaths(member))}; do
      printf '%s\\n' "$(readlink -m "\${folder%/*}/")/\${folder##*/}"
    done
    cut -d' ' -f5 /proc/self/mountinfo | sed 's/^/mount /; s/\\\\040/ /g'`;
  const seen = linesOf(await run(scope.shell(member.host), script));
  const mounts = seen.filter((line) => line.startsWith('mount ')).map((line) => line.slice('mount '.length));
  const mount = mounts.find((one) => seen.some((folder) => `${one}/`.startsWith(`${folder.replace('//', '/')}/`)));
  if (!mount) return;
  throw refusal(
    `${mount} on ${member.host} is a mount point inside etcd's data, so that data cannot be set aside.`,
    'With etcd stopped there, mount it elsewhere, also in /etc/fstab, and put a symbolic link in its place. Then make a new plan.',
  );
}

/** Moves a stopped member's data aside, and with `thenStaged` moves the staged data into its place. */
export function replaceData(scope: Scope, member: Instance, thenStaged: boolean): Work {
  const { host } = member;
  const live = dataPaths(member);
  const [original, staged] = [asideData(scope, member, 'original'), asideData(scope, member, 'staged')];
  const undone = asideData(scope, member, 'undone');
  const [movedOut, movedIn] = [`${original.dataDir}.moved`, `${staged.dataDir}.moved`];
  const moves = [moveData(live, original, movedOut), ...(thenStaged ? [moveData(staged, live, movedIn)] : [])];
  // A link is set aside as a link. The files behind it stay where they are, so the operator is told where that is.
  const listLinks = sh`
    [ -e ${movedOut} ] || find ${dataFolders(live)} -type l -exec readlink -m {} + 2>/dev/null | sed 's/^/Linked: /'`;
  return scriptWork(scope, host, {
    done: sh`[ -e ${thenStaged ? movedIn : movedOut} ]`,
    apply: lines([onlyWhileHeld(member), listLinks, ...moves]),
    options: LONG,
    keeps: [original.dataDir, "etcd's data as it was found"],
    onOutput(output) {
      for (const path of new Set(output.match(/(?<=^Linked: ).+/gm))) {
        scope.backup(host, path, "Part of etcd's old data, which lay behind a link");
        const text = `etcd on ${host} no longer uses ${path}, which its old data linked to. The new data is all in ${live.dataDir}. Move it if it belongs on another disk.`;
        scope.followUp(host, text);
      }
    },
    commands: [movesOf(live, original), ...(thenStaged ? [movesOf(staged, live)] : [])],
    preflight: () => refuseMountsInData(scope, member),
    async undo() {
      // A move that was cut short is finished first, so that there is one state to come back from.
      const script = lines([
        sh`[ -e ${original.dataDir} ] && [ ! -e ${original.dataDir}.returned ] || exit 0`,
        sh`[ -e ${movedOut} ] || [ -e ${original.dataDir}/member ] || [ -L ${original.dataDir}/member ] || exit 0`,
        onlyWhileHeld(member),
        ...moves,
        moveData(live, undone, `${undone.dataDir}.moved`),
        moveData(original, live, `${original.dataDir}.returned`),
      ]);
      await scope.run(host, script, LONG);
    },
  });
}

export const setAsideData: Executor<'set-aside-data'> = ({ member }, scope) => replaceData(scope, member, false);

export const putBackData: Executor<'put-back-data'> = ({ member, from }, scope) => {
  const [live, aside] = [dataPaths(member), dataPathsIn(from, member)];
  // The log goes first, since it is by the rest that a survey finds the data.
  const moves = [
    ...(isWalApart(live) ? [[aside.walDir, live.walDir]] : []),
    [`${from}/member`, `${live.dataDir}/member`],
  ];
  // What is in the way is the rest of a move that was cut off: of these files themselves, or of the staged ones.
  const putBack = moves.map(
    ([source = '', target = ''], at) => sh`
      [ ! -e ${source}.moving ] || ${MOVE} ${target} ${source}
      [ ! -e ${source} ] || [ -e ${target}.moving ] || ${MOVE} ${target} ${from}.displaced/${at}
      ${MOVE} ${source} ${target}`,
  );
  return scriptWork(scope, member.host, {
    done: sh`[ ! -e ${from}/member ] && [ ! -e ${live.dataDir}/member.moving ]`,
    apply: lines([onlyWhileHeld(member), ...putBack, sh`sync ${live.dataDir}`]),
    options: LONG,
    commands: putBack,
  });
};

export const swap: Executor<'swap'> = ({ member }, scope) => ({
  ...replaceData(scope, member, true),
  ...undoGuard(scope, member),
});
