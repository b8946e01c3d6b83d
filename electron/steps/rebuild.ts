import {
  comparePositions,
  dataPaths,
  formatPosition,
  type DataPaths,
  type Instance,
} from '../../shared/model/instance';
import { commitTail, readDisk } from '../etcd/disk';
import { localClientUrl, parseMembership, parseReply, requests } from '../etcd/gateway';
import { layoutOf } from '../layouts';
import { run, sh, type Script } from '../ssh/script';
import { linesOf } from '../survey/sections';
import { asideData, hasOwnWal, makeFolder, NEED_ROOM } from './aside';
import { revisionLedger } from './data';
import { LONG, refusal, type Executor } from './work';

export const rank: Executor<'rank'> = ({ member, lastEntry, notFresher }, scope) => ({
  commands: [],
  async apply() {
    const [source, ...others] = await Promise.all(
      [member, ...notFresher].map(async (survivor) => {
        const disk = await readDisk(scope.shell(survivor.host), dataPaths(survivor));
        scope.info(`${survivor.host}: the log ends at ${formatPosition(disk.lastEntry)}.`);
        return { ...disk, host: survivor.host };
      }),
    );
    const advice = 'Undo this run to start the members again, then make a new plan.';
    if (source?.damage) throw refusal(`The data on ${member.host} is damaged: ${source.damage}`, advice);
    if (comparePositions(source?.lastEntry ?? null, lastEntry) !== 0) {
      throw refusal(`The log on ${member.host} has changed since the plan was made.`, advice);
    }
    const fresher = others.find((other) => comparePositions(other.lastEntry, lastEntry) > 0);
    if (fresher) throw refusal(`${fresher.host} has newer data than ${member.host}.`, advice);
  },
});

/** Long enough to open the largest database that etcd supports. */
const ONE_SHOT_SECONDS = 900;

/** The member as the one-shot process: the same certificates, but loopback ports that no peer or client knows. */
function onLoopback(member: Instance): Instance {
  const port = member.cluster === 'main' ? 23790 : 23792;
  const peerScheme = member.settings['peer-cert-file'] ? 'https' : 'http';
  const settings = {
    ...member.settings,
    'listen-client-urls': `${new URL(localClientUrl(member)).protocol}//127.0.0.1:${port}`,
    'listen-peer-urls': `${peerScheme}://127.0.0.1:${port + 1}`,
  };
  return { ...member, settings };
}

function forceCommand(oneShot: Instance, copy: DataPaths): Script {
  const carried =
    /^(name|listen-(client|peer)-urls|advertise-client-urls|quota-backend-bytes|(peer-)?(cert|key|trusted-ca)-file)$/;
  const flags = Object.entries({
    ...Object.fromEntries(Object.entries(oneShot.settings).filter(([setting]) => carried.test(setting))),
    'data-dir': copy.dataDir,
    ...(hasOwnWal(copy) && { 'wal-dir': copy.walDir }),
    // Alone, it elects itself as soon as its timer lets it.
    'heartbeat-interval': 2,
    'election-timeout': 10,
  }).map(([setting, value]) => `--${setting}=${value}`);
  const clientAuth = oneShot.settings['trusted-ca-file'] ? ['--client-cert-auth'] : [];
  return sh`timeout -s KILL ${ONE_SHOT_SECONDS} etcd --force-new-cluster ${flags} ${clientAuth}`;
}

export const forceCopy: Executor<'force-copy'> = ({ member, clusterId, memberId }, scope) => {
  const { host } = member;
  const [live, copy] = [dataPaths(member), asideData(scope, member, 'staged')];
  const oneShot = onLoopback(member);
  const log = `${copy.dataDir}.log`;
  const copyData = sh`
    cp -a --reflink=auto ${live.dataDir}/member ${copy.dataDir}/
    ${hasOwnWal(live) ? sh`cp -a --reflink=auto ${live.walDir} ${copy.walDir}` : sh``}`;
  const prepare = sh`
    ${NEED_ROOM}
    rm -rf ${copy.dataDir}; ${makeFolder(copy.dataDir)}
    need_room ${copy.dataDir} "$(du -skc ${live.dataDir}/member ${live.walDir} | tail -n 1 | cut -f1)"
    ${copyData}`;
  // The script ends the process itself, so that it cannot outlive a lost connection.
  const force = sh`
    ${layoutOf(member).useTools}
    ${forceCommand(oneShot, copy)} >${log} 2>&1 &
    forced=$!; trap 'kill $forced 2>/dev/null' EXIT
    until answer=$(${requests.read(oneShot)} 2>/dev/null) && [ -z "\${answer##*revision*}" ]; do
      kill -0 $forced 2>/dev/null || { tail -n 5 ${log} >&2; exit 1; }
      sleep 0.02
    done
    echo "$answer"; ${requests.members(oneShot)}
    trap - EXIT; kill $forced; wait $forced || true`;
  return {
    commands: [copyData, forceCommand(oneShot, copy)],
    async apply() {
      const shell = scope.shell(host);
      await scope.run(host, prepare, LONG);
      const { lastEntry, committedBefore } = await commitTail(shell, copy);
      scope.info(`The copy's log was committed up to entry ${committedBefore}, and now is up to ${lastEntry.index}.`);

      const [read = '', listed = ''] = linesOf(await scope.run(host, force, LONG));
      const revision = Number(parseReply(read).header.revision);
      const forced = parseMembership(listed);
      const voters = forced.members.filter(({ isLearner }) => !isLearner).map(({ id }) => id);
      const before = scope.plan.sources.find(({ chosen, place }) => chosen && place.path === live.dataDir)?.revision;
      if (forced.clusterId !== clusterId || voters.join() !== memberId || revision < (before ?? 0)) {
        throw new Error(`The forced copy is not as expected: revision ${revision}, voters ${voters.join(', ')}.`);
      }
      await run(shell, sh`echo ${revision} >${revisionLedger(scope, member)}; sync -f ${copy.dataDir}`, LONG);
    },
  };
};
