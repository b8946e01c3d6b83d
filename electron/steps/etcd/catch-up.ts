import { dataPaths, type Instance } from '../../../shared/model';
import { traitsOf } from '../../../shared/queries/supervisors';
import { requests } from '../../etcd/gateway';
import { remarked, sh, succeeds, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import { Obstacle, type Executor } from '../work';
import { isSafeToKill } from './grace';
import { gatewayOf, waitForMember } from './member';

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
  return sh`{ ${supervisorOf(member).isRunning}; } && ${written} | grep -q .`;
}

const restartLearner = (member: Instance): Script => supervisorOf(member).restart(0.01);

/**
 * A learner often gets a snapshot that already holds its own announcement. It then waits for that announcement until
 * a timeout of 15 s, and serves nobody. A restart ends the wait, and costs the cluster nothing while it is a learner.
 */
export const catchUp: Executor<'catch-up'> = ({ member }, scope) => ({
  commands: [
    requests.status(member),
    ...(isSafeToKill(scope, member) ? [remarked('If it stalls', restartLearner(member))] : []),
    ...(traitsOf(member).followsKubelet ? [] : [remarked('If it has ended', supervisorOf(member).start)]),
  ],
  async apply() {
    const shell = scope.shell(member.host);
    const began = Date.now();
    let mayRestart = isSafeToKill(scope, member);
    // systemd gives up on a unit that keeps failing, and a resumed run is past its start. The kubelet never does.
    let mayStart = !traitsOf(member).followsKubelet;
    scope.ran(member.host, requests.status(member));
    const attempt = async (): Promise<boolean> => {
      const waitedMs = Date.now() - began;
      if (waitedMs > IDLE_SECONDS * 1000 && !(await succeeds(shell, isMakingProgress(member)))) {
        const advice = "Read its log above, and check that the members reach each other's peer ports. Then resume.";
        throw new Obstacle('refused', `etcd on ${member.host} is not copying the data.`, advice);
      }
      if (mayStart && waitedMs > 3000 && !(await succeeds(shell, supervisorOf(member).isRunning))) {
        mayStart = false;
        await scope.run(member.host, supervisorOf(member).start);
      }
      const hasSnapshot = mayRestart && (await succeeds(shell, hasAppliedSnapshot(member)));
      const patienceMs = mayRestart ? Math.min(2000, STALL_MS + waitedMs / 10) : 2000;
      const status = await gatewayOf(scope, member, patienceMs / 1000)
        .status()
        .catch(() => null);
      if (status) return status.leaderId !== null;
      if (hasSnapshot) {
        mayRestart = false;
        scope.info('It has the snapshot but does not serve, so it is restarted.');
        await scope.run(member.host, restartLearner(member));
      }
      return false;
    };
    await waitForMember(scope, member, `${member.host} to copy the data`, attempt, 20 * 60_000);
  },
});
