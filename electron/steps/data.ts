import { dataPaths, instanceOf, peerUrls, shareUrl, type Instance } from '../../shared/model/instance';
import { countOf } from '../../shared/words';
import { readDisk, readIdentity } from '../etcd/disk';
import { localClientUrl, tlsOptions } from '../etcd/gateway';
import { detectLayouts, layoutOf } from '../layouts';
import type { Layout } from '../layouts/layout';
import { lines, run, sh, succeeds, type Script } from '../ssh/script';
import { asideData, makeFolder, memberFolder, MOVE, moveData, NEED_ROOM } from './aside';
import { gatewayOf } from './process';
import { LONG, refusal, scriptWork, type Executor, type Scope, type Work } from './work';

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

/** Holds the staged data's revision on its first line, and one more line for each write that the run's proofs made. */
export function revisionLedger(scope: Scope, member: Instance): string {
  return `${memberFolder(scope, member)}/revisions`;
}

/** The members that run on this run's data. One that is held has none of it yet. */
async function membersOnNewData(scope: Scope, source: Instance): Promise<Instance[]> {
  const started = scope.plan.steps.flatMap(({ action }) =>
    action.kind === 'start' && action.member.cluster === source.cluster ? action.member : [],
  );
  const isInPlay = (one: Instance): Promise<boolean> =>
    succeeds(scope.shell(one.host), sh`[ -e ${one.install.configFile} ] && ! { ${layoutOf(one).isHeld}; }`);
  const isPutBack = sh`[ -e ${asideData(scope, source, 'original').dataDir}.returned ]`;
  if (await succeeds(scope.shell(source.host), isPutBack)) return [];
  const inPlay = await Promise.all(started.map(isInPlay));
  return started.filter((_, at) => inPlay[at]);
}

async function whyWritesWouldBeLost(scope: Scope, source: Instance, members: Instance[]): Promise<string | null> {
  const ledger = await run(scope.shell(source.host), sh`cat ${revisionLedger(scope, source)}`);
  const [staged, ...ownWrites] = ledger.trim().split('\n');
  const revisions = members.map(async (member) => {
    const status = gatewayOf(scope, member).status();
    return (await status.catch(() => readDisk(scope.shell(member.host), dataPaths(member)))).revision ?? 0;
  });
  const newer = Math.max(...(await Promise.all(revisions))) - Number(staged) - ownWrites.length;
  return newer > 0 ? `The cluster has accepted ${countOf(newer, 'newer write')}, which the old data lacks.` : null;
}

/** Long enough for etcd to save its database, which is then read. */
const SAVE_SECONDS = 3;

export const swap: Executor<'swap'> = ({ member }, scope) => ({
  ...replaceData(scope, member, true),
  undoBlocker: async () => whyWritesWouldBeLost(scope, member, await membersOnNewData(scope, member)),
  async beginUndo() {
    const members = await membersOnNewData(scope, member);
    const onEach = (script: (layout: Layout) => Script): Promise<unknown> =>
      Promise.all(members.map((one) => run(scope.shell(one.host), script(layoutOf(one)))));
    await onEach((layout) => layout.hold(SAVE_SECONDS));
    const reason = await whyWritesWouldBeLost(scope, member, members);
    if (!reason) return;
    await onEach((layout) => layout.start());
    throw refusal(reason, 'The members were started again.');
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
