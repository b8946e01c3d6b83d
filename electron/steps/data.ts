import { dataPaths, instanceOf, peerUrls, shareUrl, type Instance } from '../../shared/model/instance';
import { readDisk, readIdentity } from '../etcd/disk';
import { localClientUrl, tlsOptions } from '../etcd/gateway';
import { detectLayouts, layoutOf } from '../layouts';
import { lines, run, sh, succeeds, type Script } from '../ssh/script';
import { asideData, makeFolder, memberFolder, MOVE, moveData, NEED_ROOM } from './aside';
import { gatewayOf } from './process';
import { LONG, scriptWork, type Executor, type Scope, type Work } from './work';

export function etcdctl(member: Instance): Script {
  return sh`ETCDCTL_API=3 etcdctl --endpoints ${localClientUrl(member)} ${tlsOptions(member)}`;
}

export const snapshot: Executor<'snapshot'> = ({ member }, scope) => {
  const folder = memberFolder(scope, member);
  const file = `${folder}/snapshot.db`;
  const save = sh`timeout 1500 env ${etcdctl(member)} snapshot save ${file}.new`;
  const work = scriptWork(scope, member.host, {
    done: sh`[ -e ${file} ]`,
    apply: sh`
      ${NEED_ROOM}
      ${layoutOf(member).useTools}
      ${makeFolder(folder)}; need_room ${folder} "$(du -k ${dataPaths(member).dataDir}/member/snap/db | cut -f1)"
      ${save}
      sum=$(head -c -32 ${file}.new | sha256sum | cut -c 1-64)
      [ "$sum" = "$(tail -c 32 ${file}.new | od -v -An -tx1 | tr -d ' \\n')" ] || { echo 'Its checksum is wrong.' >&2; exit 1; }
      mv ${file}.new ${file}`,
    options: LONG,
  });
  return {
    commands: [save],
    async apply() {
      const result = await work.apply();
      scope.backup(member.host, file, 'A snapshot from before the first change');
      return result;
    },
  };
};

function onlyWhileHeld(member: Instance): Script {
  const layout = layoutOf(member);
  return sh`
    if ! ${layout.isHeld} || ${layout.isRunning}; then echo 'etcd has been started here, so its data is not touched.' >&2; exit 1; fi
    ${MOVE}`;
}

/** Moves a stopped member's data aside, and with `thenStaged` moves the staged data into its place. */
function replaceData(scope: Scope, member: Instance, thenStaged: boolean): Work {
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

/** Holds the staged data's revision on its first line, and one more line for each write that the run's proofs made. */
export function revisionLedger(scope: Scope, member: Instance): string {
  return `${memberFolder(scope, member)}/revisions`;
}

/** Zero for a member that has none of the run's data yet. */
async function revisionOn(scope: Scope, member: Instance): Promise<number> {
  const shell = scope.shell(member.host);
  if (await succeeds(shell, layoutOf(member).isHeld)) return 0;
  const status = gatewayOf(scope, member).status();
  return (await status.catch(() => readDisk(shell, dataPaths(member)))).revision ?? 0;
}

export const swap: Executor<'swap'> = ({ member }, scope) => ({
  ...replaceData(scope, member, true),
  async undoBlocker() {
    const shell = scope.shell(member.host);
    const returned = `${asideData(scope, member, 'undone').dataDir}.moved`;
    const ledger = await run(shell, sh`[ -e ${returned} ] || cat ${revisionLedger(scope, member)}`);
    if (!ledger) return null;
    const [staged, ...ownWrites] = ledger.trim().split('\n');
    // The others may have gone on without this member.
    const started = scope.plan.steps.flatMap(({ action }) =>
      action.kind === 'start' && action.member.cluster === member.cluster ? action.member : [],
    );
    const revisions = await Promise.all(started.map((one) => revisionOn(scope, one)));
    const newer = Math.max(...revisions) - Number(staged) - ownWrites.length;
    return newer > 0 ? `The cluster has accepted ${newer} newer writes, which the old data lacks.` : null;
  },
});

export const retire: Executor<'retire'> = ({ host, via, oldClusterId }, scope) => {
  const find = async (): Promise<Instance | undefined> => {
    const { installed, unsupported } = await detectLayouts(scope.shell(host));
    if (unsupported) throw new Error(`${host} runs ${unsupported}. Stop it by hand.`);
    const etcd = installed.find((one) => one.cluster === via.cluster);
    return etcd && instanceOf(host, etcd);
  };
  return {
    commands: [sh`systemctl stop etcd`, sh`mv /var/lib/etcd/member ${scope.plan.asideFolder}/`],
    async apply() {
      const member = await find();
      if (!member) return 'unchanged';
      const [identity, now] = await Promise.all([
        readIdentity(scope.shell(host), dataPaths(member)),
        scope.waitFor('the member list', () => gatewayOf(scope, via).membership()),
      ]);
      // The address may have gone to a replacement, or the host may have joined again since.
      const isMember = now.members.some(({ id, peerUrls: urls }) =>
        identity ? identity.clusterId === now.clusterId && identity.memberId === id : shareUrl(urls, peerUrls(member)),
      );
      if (isMember) return 'unchanged';
      if (identity && oldClusterId && identity.clusterId !== oldClusterId) {
        throw new Error(`${host} now holds the data of another cluster, ${identity.clusterId}, so it is left alone.`);
      }
      await scope.run(host, layoutOf(member).hold(0.2));
      return replaceData(scope, member, false).apply();
    },
    async undo() {
      const member = await find();
      if (!member) return;
      await replaceData(scope, member, false).undo?.();
      await scope.run(host, layoutOf(member).release);
    },
  };
};
