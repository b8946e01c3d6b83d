import { refusal, toProblem } from '../../../shared/errors';
import {
  comparePositions,
  databasePath,
  dataPaths,
  formatPlace,
  formatPosition,
  isWalApart,
  type Instance,
} from '../../../shared/model';
import { rivalsOf } from '../../../shared/queries/data-sources';
import { commitTail, findDamage } from '../../etcd/disk';
import { readLogEnd } from '../../etcd/disk/inspect';
import { parseMembership, parseReply, requests } from '../../etcd/gateway';
import { linesOf, makeFolder, NEED_ROOM, run, sh } from '../../host';
import { LONG, type Executor, type Scope } from '../work';
import { asideData, dataFolders, revisionLedger } from './aside';
import { revisionToReach, trialOf } from './staged';
import { trialEtcdOf } from './trial-etcd';

export const rank: Executor<'rank'> = ({ member, lastEntry, notFresher }, scope) => ({
  commands: [],
  async apply() {
    const [source, ...others] = await Promise.all(
      [member, ...notFresher].map(async (survivor) => {
        const end = await readLogEnd(scope.shell(survivor.host), dataPaths(survivor));
        scope.info(`${survivor.host}: the log ends at ${formatPosition(end)}.`);
        return { end, host: survivor.host };
      }),
    );
    const advice = 'Undo this run to start the members again, then make a new plan.';
    if (comparePositions(source?.end ?? null, lastEntry) !== 0) {
      throw refusal(`The log on ${member.host} has changed since the plan was made.`, advice);
    }
    const fresher = others.find(({ end }) => comparePositions(end, lastEntry) > 0);
    if (fresher) throw refusal(`${fresher.host} has newer data than ${member.host}.`, advice);
  },
});

/** The plan can only bound the revision that a log leads to. The forced copy shows it. */
function refuseIfBehind({ assessment }: Scope, member: Instance, revision: number): void {
  const cluster = assessment.clusters.find(({ key }) => key === member.cluster);
  const members = cluster?.members.filter(({ host }) => host === member.host) ?? [];
  const rivals = cluster ? rivalsOf(assessment, { cluster, members, isRebuild: true }) : [];
  const newer = rivals.find((rival) => (rival.revision ?? 0) > revision);
  if (!newer) return;
  throw refusal(
    `The copy is at revision ${revision}, and ${formatPlace(newer.place)} is newer, at revision ${newer.revision}.`,
    `Make a new plan that restores that: --snapshot ${formatPlace(newer.place)}`,
  );
}

export const forceCopy: Executor<'force-copy'> = ({ member, clusterId, memberId, isBehind }, scope) => {
  const { host } = member;
  const [live, copy] = [dataPaths(member), asideData(scope, member, 'staged')];
  // A raft snapshot records the new member list. From an older one, each start would first wait for the dead members.
  const trialEtcd = trialEtcdOf(member, copy, { 'force-new-cluster': 'true', 'snapshot-count': '1' });
  // Links are followed: through a copied link, the original itself would be forced.
  // Up to 128 MB of the log's files are zeros, which need not be written and synced.
  const copyData = sh`
    cp -aL --reflink=auto --sparse=always ${live.dataDir}/member ${copy.dataDir}/
    ${isWalApart(live) ? sh`cp -aL --reflink=auto --sparse=always ${live.walDir} ${copy.walDir}` : sh``}`;
  const prepare = sh`
    rm -rf ${copy.dataDir}; ${makeFolder(copy.dataDir)}
    ${NEED_ROOM} ${copy.dataDir} "$(du -skcL ${live.dataDir}/member ${live.walDir} | tail -n 1 | cut -f1)"
    ${copyData}
    files=$(find -L ${dataFolders(live)} -printf '%D:%i\\n'); copies=$(find -L ${copy.dataDir} -printf '%D:%i\\n')
    if echo "$copies" | grep -qxF "$files"; then echo 'The copy shares a file with the original.' >&2; exit 1; fi`;
  const force = trialEtcd.around(requests.members(trialEtcd.instance));
  const trial = trialOf(scope, member);
  const otherSources = `Make a new plan from another member, from a backup, or from this member's database: --snapshot ${host}:${databasePath(live)}`;
  return {
    commands: [copyData, trialEtcd.command, ...(isBehind ? trial.commands : [])],
    async apply() {
      const shell = scope.shell(host);
      await scope.run(host, prepare, LONG);
      const { lastEntry, committedBefore } = await commitTail(shell, copy).catch((error: unknown) => {
        const { kind, message } = toProblem(error);
        throw kind === 'refused' ? refusal(message, otherSources) : error;
      });
      scope.info(`The copy's log was committed up to entry ${committedBefore}, and now is up to ${lastEntry.index}.`);

      const answers = await scope.run(host, force, LONG).catch(async (error: unknown) => {
        const damage = await findDamage(shell, live);
        throw damage ? refusal(damage, otherSources) : error;
      });
      const [read = '', listed = ''] = linesOf(answers);
      const revision = Number(parseReply(read).header.revision);
      const forced = parseMembership(listed);
      const voters = forced.members.filter(({ isLearner }) => !isLearner).map(({ id }) => id);
      const before = scope.plan.sources.find(({ chosen, place }) => chosen && place.path === live.dataDir)?.revision;
      if (forced.clusterId !== clusterId || voters.join() !== memberId || revision < (before ?? 0)) {
        throw new Error(`The forced copy is not as expected: revision ${revision}, voters ${voters.join(', ')}.`);
      }
      if (!isBehind) refuseIfBehind(scope, member, revision);
      scope.sawRevision(member, 'kept', revision);
      const staged = isBehind ? await trial.raiseTo(revisionToReach(scope, member)) : revision;
      await run(shell, sh`echo ${staged} >${revisionLedger(scope, member)}; sync -f ${copy.dataDir}`, LONG);
    },
  };
};
