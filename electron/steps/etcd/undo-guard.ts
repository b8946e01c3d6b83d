// Keeps an undo from dropping writes that the cluster has accepted since its data was swapped.
import { refusal, toProblem } from '../../../shared/errors';
import { dataPaths, type Instance } from '../../../shared/model';
import { countOf } from '../../../shared/words';
import { readDisk } from '../../etcd/disk';
import { makeFolder, run, sh, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import type { Scope, Work } from '../work';
import { asideData, memberFolder, revisionLedger } from './aside';
import { graceWhileServing, STOPPING } from './grace';
import { gatewayOf } from './member';

async function isTrue(scope: Scope, { host }: Instance, condition: Script): Promise<boolean> {
  return (await run(scope.shell(host), sh`if ${condition}; then echo yes; fi`)) !== '';
}

/** Told by where the data lies. A hold tells nothing: an undo that died has left its own behind. */
async function membersOnNewData(scope: Scope, source: Instance): Promise<Instance[]> {
  const folder = (member: Instance, name: 'staged' | 'original' | 'undone'): string =>
    asideData(scope, member, name).dataDir;
  const isSwapped = sh`[ -e ${folder(source, 'staged')}.moved ]`;
  if (!scope.gone.includes(source.host) && !(await isTrue(scope, source, isSwapped))) return [];
  const membersOf = (kind: 'start' | 'set-aside-data'): Instance[] =>
    scope.plan.steps.flatMap(({ action }) =>
      action.kind === kind && action.member.cluster === source.cluster ? action.member : [],
    );
  const hasNewData = (member: Instance): Promise<boolean> => {
    const hadData = membersOf('set-aside-data').some(({ host }) => host === member.host);
    const oldIsOut = hadData ? sh`[ -e ${folder(member, 'original')}.moved ]` : sh`:`;
    const isThere = sh`{ [ -e ${dataPaths(member).dataDir}/member ] || { ${supervisorOf(member).isRunning}; }; }`;
    return isTrue(scope, member, sh`${oldIsOut} && [ ! -e ${folder(member, 'undone')} ] && ${isThere}`);
  };
  // What a gone host may hold is for the operator to accept.
  const started = membersOf('start').filter(({ host }) => !scope.gone.includes(host));
  const answers = await Promise.all(started.map(hasNewData));
  return started.filter((_, at) => answers[at]);
}

/** The highest revision that the member may hold. Throws where that cannot be told. */
async function revisionOn(scope: Scope, member: Instance): Promise<number> {
  const gateway = gatewayOf(scope, member);
  const status = await gateway.status().catch(() => null);
  if (status) return status.revision;
  const { revision, unappliedWrites, lastEntry, damage } = await readDisk(scope.shell(member.host), dataPaths(member));
  if (damage) throw new Error(damage);
  // A learner that has not received anything yet.
  if (!lastEntry?.index) return revision ?? 0;
  if (revision === null) throw new Error('Its database cannot be read.');
  // After a crash, the last writes are only in the log.
  return revision + unappliedWrites;
}

async function whyWritesWouldBeLost(scope: Scope, source: Instance, members: Instance[]): Promise<string | null> {
  if (members.length === 0) return null;
  if (scope.gone.includes(source.host)) return `Newer writes cannot be counted without ${source.host}.`;
  const readings = await Promise.all(
    members.map((member) =>
      revisionOn(scope, member).catch(
        (error: unknown) =>
          `The revision on ${member.host} cannot be read, so it may hold newer writes. ${toProblem(error).message}`,
      ),
    ),
  );
  const unknown = readings.find((reading) => typeof reading === 'string');
  if (unknown) return unknown;
  const ledger = await run(scope.shell(source.host), sh`cat ${revisionLedger(scope, source)}`);
  const [staged = '', ...ownWrites] = ledger.trim().split('\n');
  if (!/^\d+$/.test(staged)) return `${revisionLedger(scope, source)} is damaged, so newer writes cannot be counted.`;
  const newer = Math.max(...readings.map(Number)) - Number(staged) - ownWrites.length;
  return newer > 0 ? `The cluster has accepted ${countOf(newer, 'newer write')}, which the old data lacks.` : null;
}

export function undoGuard(scope: Scope, source: Instance): Pick<Work, 'undoBlocker' | 'beginUndo'> {
  const marker = (member: Instance): string => `${memberFolder(scope, member)}/held-for-undo`;
  const onEach = (members: Instance[], script: (member: Instance) => Script): Promise<unknown> =>
    Promise.all(members.map((member) => run(scope.shell(member.host), script(member), STOPPING)));
  const hold = (member: Instance): Script => sh`
    ${supervisorOf(member).isHeld} || { ${makeFolder(memberFolder(scope, member))}; : >${marker(member)}; }
    ${supervisorOf(member).hold(graceWhileServing(scope, member))}`;
  const startAgain = (member: Instance): Script => sh`
    [ -e ${marker(member)} ] || exit 0
    ${supervisorOf(member).start}
    rm ${marker(member)}`;

  return {
    async undoBlocker() {
      const members = await membersOnNewData(scope, source);
      const held = await Promise.all(members.map((member) => isTrue(scope, member, sh`[ -e ${marker(member)} ]`)));
      // A refusal here would leave them stopped. The one below starts them again.
      return held.includes(true) ? null : whyWritesWouldBeLost(scope, source, members);
    },
    async beginUndo() {
      const members = await membersOnNewData(scope, source);
      await onEach(members, hold);
      const reason = await whyWritesWouldBeLost(scope, source, members).catch((error) => toProblem(error).message);
      if (!reason) return;
      await onEach(members, startAgain);
      throw refusal(reason, 'The members that the undo had stopped were started again.');
    },
  };
}
