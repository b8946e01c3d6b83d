import { dataPaths, type Instance } from '../../shared/model/instance';
import { countOf } from '../../shared/words';
import { readDisk } from '../etcd/disk';
import { layoutOf } from '../layouts';
import type { Layout } from '../layouts/layout';
import { run, sh, succeeds, type Script } from '../ssh/script';
import { asideData, revisionLedger } from './aside';
import { replaceData } from './data';
import { gatewayOf } from './member';
import { refusal, type Executor, type Scope } from './work';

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
    await onEach((layout) => layout.start);
    throw refusal(reason, 'The members were started again.');
  },
});
