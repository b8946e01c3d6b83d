import { dataPaths, peerUrls, shareUrl, type Instance } from '../../../shared/model';
import { parseReply, requests } from '../../etcd/gateway';
import { lines, makeFolder, remarked, sh } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, scriptWork, type Executor, type Scope, type Work } from '../work';
import { asideData, memberFolder, moveData } from './aside';
import { graceAsFound, graceWhileServing, STOPPING } from './grace';
import { gatewayOf, membersLedBy, waitForMember } from './member';
import { revisionAtRest } from './rescue';

export function awaitServing({ member }: { member: Instance }, scope: Scope): Work {
  return {
    commands: [requests.status(member)],
    async apply() {
      const gateway = gatewayOf(scope, member);
      scope.ran(member.host, requests.status(member));
      await waitForMember(scope, member, `etcd on ${member.host} to serve`, async () => {
        const { leaderId, isLearner } = await gateway.status();
        return leaderId !== null && (isLearner || (await gateway.revision()) > 0);
      });
    },
  };
}

export const stop: Executor<'stop'> = ({ member }, scope) => {
  const supervisor = supervisorOf(member);
  const folder = memberFolder(scope, member);
  const wasRunning = `${folder}/was-running`;
  const hold = supervisor.hold(graceAsFound(scope, member));
  return scriptWork(scope, member.host, {
    done: sh`${supervisor.isHeld} && ! { ${supervisor.isRunning}; }`,
    apply: sh`
      ${makeFolder(folder)}; : >${folder}/stopped; if ${supervisor.isRunning}; then : >${wasRunning}; fi
      ${hold}`,
    options: STOPPING,
    commands: [hold],
    async onOutput() {
      if (scope.plan.losesData) scope.sawRevision(member, 'stopped', await revisionAtRest(scope, member));
    },
    async undo() {
      const restart = sh`[ -e ${wasRunning} ] && ls ${dataPaths(member).walDir}/*.wal >/dev/null 2>&1`;
      await scope.run(member.host, sh`if ${restart}; then\n${supervisor.start}\nelse\n${supervisor.release}\nfi`);
    },
  });
};

export const start: Executor<'start'> = ({ member, data }, scope) => {
  const supervisor = supervisorOf(member);
  const undone = asideData(scope, member, 'undone');
  const takeOut = lines([
    supervisor.hold(graceWhileServing(scope, member)),
    moveData(dataPaths(member), undone, `${undone.dataDir}.moved`),
  ]);
  return {
    commands: [supervisor.start],
    async apply() {
      const script = sh`if ${supervisor.isRunning} && ! ${supervisor.isHeld}; then echo running; exit; fi\n${supervisor.start}`;
      const output = await scope.run(member.host, script);
      return output.trim() === 'running' ? 'unchanged' : undefined;
    },
    async undo() {
      if (data === 'own') return;
      await scope.run(member.host, takeOut, LONG);
      scope.backup(member.host, undone.dataDir, 'The data that the run had made');
    },
  };
};

/** Restarts one member of a serving cluster, and waits until it serves again. */
export function restart({ member }: { member: Instance }, scope: Scope): Work {
  const script = supervisorOf(member).restart(graceWhileServing(scope, member));
  return {
    commands: [remarked('If it leads', requests.moveLeader(member, null)), script],
    async apply() {
      await handOverLeadership(scope, member);
      await scope.run(member.host, script, STOPPING);
      await awaitServing({ member }, scope).apply();
    },
  };
}

/** Without this, the others would wait out an election timeout with no leader. */
async function handOverLeadership(scope: Scope, member: Instance): Promise<void> {
  const gateway = gatewayOf(scope, member);
  const members = (await membersLedBy(scope, member)) ?? [];
  for (const heir of members.filter((one) => !one.isLearner && !shareUrl(one.peerUrls, peerUrls(member)))) {
    const move = requests.moveLeader(member, heir.id);
    scope.ran(member.host, move);
    const moved = await gateway.send(move).catch(() => null);
    if (moved) return scope.info(`Leadership went to ${heir.name}.`);
  }
}

export const handOver: Executor<'hand-over'> = ({ member, heirId }, scope) => ({
  commands: [requests.moveLeader(member, heirId)],
  async apply() {
    if (!(await membersLedBy(scope, member))) return 'unchanged';
    parseReply(await scope.run(member.host, requests.moveLeader(member, heirId)));
    return undefined;
  },
});
