import { dataPaths, peerUrls, shareUrl, type Instance } from '../../shared/model/instance';
import { Gateway, requests } from '../etcd/gateway';
import { layoutOf } from '../layouts';
import { lines, run, sh, succeeds, type Script } from '../ssh/script';
import { asideData, makeFolder, memberFolder, MOVE, moveData } from './aside';
import { LONG, refusal, scriptWork, type Executor, type Scope, type Work } from './work';

/** A member that is stopped or restarted here has no client to wait for: it is in no quorum, or leads nobody. */
const GRACE_SECONDS = 0.1;

export function gatewayOf(scope: Scope, member: Instance, patienceSeconds?: number): Gateway {
  return new Gateway(scope.shell(member.host), member, patienceSeconds);
}

/** Waits for a member, and if that fails, puts the end of its log into the journal. */
export async function waitForMember<T>(
  scope: Scope,
  member: Instance,
  what: string,
  attempt: () => Promise<T | false>,
  timeoutMs?: number,
): Promise<T> {
  try {
    return await scope.waitFor(what, attempt, timeoutMs);
  } catch (error) {
    await scope.run(member.host, layoutOf(member).logTail(15)).catch(() => {});
    throw error;
  }
}

async function awaitServing(scope: Scope, member: Instance): Promise<void> {
  const gateway = gatewayOf(scope, member);
  await waitForMember(scope, member, `etcd on ${member.host} to serve`, async () => {
    const { leaderId, isLearner } = await gateway.status();
    return leaderId !== null && (isLearner || (await gateway.revision()) > 0);
  });
  scope.sawState(member, 'serving');
}

export const awaitServingStep: Executor<'await-serving'> = ({ member }, scope) => ({
  commands: [requests.read(member)],
  apply: () => awaitServing(scope, member),
});

export const stop: Executor<'stop'> = ({ member }, scope) => {
  const layout = layoutOf(member);
  const wasRunning = `${memberFolder(scope, member)}/was-running`;
  const work = scriptWork(scope, member.host, {
    done: sh`${layout.isHeld} && ! { ${layout.isRunning}; }`,
    apply: sh`
      if ${layout.isRunning}; then ${makeFolder(memberFolder(scope, member))}; : >${wasRunning}; fi
      ${layout.hold(GRACE_SECONDS)}`,
    options: { timeoutMs: 120_000 },
  });
  const { walDir } = dataPaths(member);
  return {
    commands: [layout.hold(GRACE_SECONDS)],
    async apply() {
      const result = await work.apply();
      scope.sawState(member, 'stopped');
      return result;
    },
    async undo() {
      const restart = sh`[ -e ${wasRunning} ] && ls ${walDir}/*.wal >/dev/null 2>&1`;
      await scope.run(member.host, sh`if ${restart}; then\n${layout.start()}\nelse\n${layout.release}\nfi`);
    },
  };
};

export const start: Executor<'start'> = ({ member, data, temporary }, scope) => {
  const layout = layoutOf(member);
  const launch = layout.start(temporary);
  const undone = asideData(scope, member, 'undone');
  const takeOut = lines([
    layout.hold(GRACE_SECONDS),
    MOVE,
    moveData(dataPaths(member), undone, `${undone.dataDir}.moved`),
  ]);
  return {
    commands: [launch],
    async apply() {
      const script = sh`if ${layout.isRunning} && ! ${layout.isHeld}; then echo running; exit; fi\n${launch}`;
      const output = await scope.run(member.host, script);
      scope.sawState(member, 'running');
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
function restartWork(scope: Scope, member: Instance): Work {
  const script = layoutOf(member).restart(GRACE_SECONDS);
  return {
    commands: [script],
    async apply() {
      await handOverLeadership(scope, member);
      await scope.run(member.host, script, { timeoutMs: 120_000 });
      scope.sawState(member, 'running');
      await awaitServing(scope, member);
    },
  };
}

export const restart: Executor<'restart'> = ({ member }, scope) => restartWork(scope, member);
export const dropTemporary: Executor<'drop-temporary'> = ({ member }, scope) => restartWork(scope, member);

/** Without this, the others would wait out an election timeout with no leader. */
async function handOverLeadership(scope: Scope, member: Instance): Promise<void> {
  const gateway = gatewayOf(scope, member);
  const [status, membership] = await Promise.all([gateway.status(), gateway.membership()]).catch(() => []);
  if (!status || status.leaderId !== membership?.memberId) return;
  const others = membership.members.filter((one) => !one.isLearner && !shareUrl(one.peerUrls, peerUrls(member)));
  for (const heir of others) {
    const moved = await gateway.send(requests.moveLeader(member, heir.id)).catch(() => null);
    if (moved) return scope.info(`Leadership went to ${heir.name}.`);
  }
}

/** How long a learner that has its snapshot may stay silent before it is taken to be stalled. */
const STALL_MS = 100;

/** Waits about as long as a small join takes. A member of a young cluster gets no snapshot at all. */
function hasAppliedSnapshot(member: Instance): Script {
  const snap = `${dataPaths(member).dataDir}/member/snap`;
  return sh`
    has() { [ -e "$1" ]; }
    for try in $(seq 12); do has ${snap}/*.snap && ! has ${snap}/*.snap.db && exit; sleep 0.02; done
    exit 1`;
}

const IDLE_SECONDS = 90;

function isMakingProgress(member: Instance): Script {
  const { dataDir, walDir } = dataPaths(member);
  const written = sh`find ${dataDir}/member ${walDir} -type f -newermt ${`-${IDLE_SECONDS} seconds`} 2>/dev/null`;
  return sh`{ ${layoutOf(member).isRunning}; } && ${written} | grep -q .`;
}

/**
 * A learner often gets a snapshot that already holds its own announcement. It then waits for that announcement until
 * a timeout of 15 s, and serves nobody. A restart ends the wait, and costs the cluster nothing while it is a learner.
 */
export const catchUp: Executor<'catch-up'> = ({ member }, scope) => ({
  commands: [requests.members(member)],
  async apply() {
    const shell = scope.shell(member.host);
    const began = Date.now();
    let restarted = false;
    const attempt = async (): Promise<boolean> => {
      const waitedMs = Date.now() - began;
      if (waitedMs > IDLE_SECONDS * 1000 && !(await succeeds(shell, isMakingProgress(member)))) {
        const advice = "Read its log above, and check that the members reach each other's peer ports. Then resume.";
        throw refusal(`etcd on ${member.host} is not copying the data.`, advice);
      }
      const hasSnapshot = !restarted && (await succeeds(shell, hasAppliedSnapshot(member)));
      const patienceMs = restarted ? 2000 : Math.min(2000, STALL_MS + waitedMs / 10);
      const status = await gatewayOf(scope, member, patienceMs / 1000)
        .status()
        .catch(() => null);
      if (status) return status.leaderId !== null;
      if (hasSnapshot) {
        restarted = true;
        scope.info('It has the snapshot but does not serve, so it is restarted.');
        await run(shell, layoutOf(member).restart(0.01));
      }
      return false;
    };
    await waitForMember(scope, member, `${member.host} to copy the data`, attempt, 20 * 60_000);
  },
});
