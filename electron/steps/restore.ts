import { sightings } from '../../shared/diagnosis/lookup';
import { quotaOf } from '../../shared/diagnosis/space';
import { formatPlace } from '../../shared/model/choices';
import {
  databasePath,
  dataPaths,
  formatInitialCluster,
  memberName,
  peerUrls,
  type DataPaths,
  type Instance,
} from '../../shared/model/instance';
import { isUsableOn, type RestoreSource, type SnapshotFile } from '../../shared/model/snapshot';
import { fileNameOf } from '../../shared/paths';
import { peerOf } from '../../shared/planner/grow';
import { formatBytes } from '../../shared/words';
import { raiseRevision } from '../etcd/disk/revision';
import { etcdctl, parseReply, request, requests } from '../etcd/gateway';
import { layoutOf } from '../layouts';
import { SNAPSHOT_TOOL } from '../snapshots/tool';
import { run, sh, type Script } from '../ssh/script';
import { linesOf } from '../survey/sections';
import { asideData, ASIDE_ROOT, hasOwnWal, makeFolder, memberFolder, NEED_ROOM, revisionLedger } from './aside';
import { fetchedPath } from './fetch-snapshot';
import { oneShotOf, type OneShot } from './one-shot';
import { survivingDatabase } from './rescue';
import { LONG, refusal, type Executor, type Scope } from './work';

/** More than a busy cluster writes in a week, so it also covers revisions that only lost members had reached. */
const REVISION_MARGIN = 1_000_000_000;

export const stageRestore: Executor<'stage-restore'> = ({ member, source }, scope) => {
  const { host } = member;
  const folder = memberFolder(scope, member);
  const staged = asideData(scope, member, 'staged');
  const { path, prepare } = inputOf(scope, member, source);
  const bump = REVISION_MARGIN + highestRevision(scope, member);
  const bumpFlags = [`--bump-revision=${bump}`, '--mark-compacted'];
  const flags = restoreFlags(scope, member, staged, source);
  const restoreWith = (tool: Script, more: Script): Script => sh`${tool} snapshot restore ${path} ${flags} ${more}`;
  const restore = sh`
    ${NEED_ROOM}
    ${layoutOf(member).useTools}
    ${SNAPSHOT_TOOL}
    ${makeFolder(folder)}; rm -rf ${staged.dataDir}
    ${prepare}
    need_room ${folder} "$(du -kL ${path} | cut -f1)"
    set --; if $utl snapshot restore --help | grep -q bump-revision; then set -- ${bumpFlags}; fi
    ${restoreWith(sh`$utl`, sh`"$@"`)}`;
  // Without a quota, a database that was full can be compacted before it is judged.
  const oneShot = oneShotOf(member, staged, { 'quota-backend-bytes': '-1' });

  const stage = async (): Promise<void> => {
    await scope.run(host, restore, LONG);
    let revision = await tryOut(scope, member, oneShot, staged);
    if (revision < bump) {
      scope.info("This etcd's tools cannot raise the revision, so it is raised in the staged database itself.");
      const wanted = revision + bump;
      await raiseRevision(scope.shell(host), databasePath(staged), wanted);
      revision = Number(parseReply(await scope.run(host, oneShot.around(sh`:`), LONG)).header.revision);
      if (revision < wanted) throw new Error(`The staged data is at revision ${revision}, and not at ${wanted}.`);
    }
    scope.info(`The staged data is at revision ${revision}, and all before that counts as compacted.`);
    const { dataDir } = dataPaths(member);
    const finish = sh`
      [ ! -d ${dataDir} ] || chown -R --reference=${dataDir} ${staged.dataDir}
      echo ${revision} >${revisionLedger(scope, member)}; sync -f ${staged.dataDir}`;
    await run(scope.shell(host), finish, LONG);
  };
  return {
    commands: [restoreWith(sh`etcdutl`, sh`${bumpFlags}`), oneShot.command],
    async apply() {
      try {
        await stage();
      } catch (error) {
        const tidy = sh`rm -rf ${staged.dataDir} ${staged.dataDir}.log; rmdir ${folder} ${scope.plan.asideFolder} ${ASIDE_ROOT}`;
        await run(scope.shell(host), tidy).catch(() => {});
        throw error;
      }
    },
  };
};

/** The file to restore, and the script that makes sure of it. */
function inputOf(scope: Scope, member: Instance, source: RestoreSource): { path: string; prepare: Script } {
  const checkStructure = (path: string): Script => sh`$utl snapshot status ${path}`;
  if (source.kind === 'empty') {
    const dataDir = `${memberFolder(scope, member)}/empty`;
    const empty = { dataDir, walDir: `${dataDir}/member/wal` };
    return { path: databasePath(empty), prepare: sh`rm -rf ${dataDir}\n${oneShotOf(member, empty).around(sh`:`)}` };
  }
  if (source.kind === 'database') {
    const path = survivingDatabase(scope, member);
    const prepare = sh`
      if ${layoutOf(member).isRunning}; then echo 'etcd has been started here, so its database is not read.' >&2; exit 1; fi
      ${checkStructure(path)}`;
    return { path, prepare };
  }
  const { file } = source;
  const path = isUsableOn(member.host, file) ? file.place.path : fetchedPath(scope, member);
  return { path, prepare: sh`${checkUnchanged(path, file)}\n${file.hasChecksum ? sh`` : checkStructure(path)}` };
}

/** Where the file has a checksum, that stands for its content: the restore itself checks the one against the other. */
function checkUnchanged(path: string, { place, bytes, sha256, hasChecksum }: SnapshotFile): Script {
  const hash = hasChecksum
    ? sh`tail -c +${bytes + 1} ${path} | head -c 33 | od -An -v -tx1 | tr -d ' \\n'`
    : sh`head -c ${bytes} ${path} | sha256sum | cut -c 1-64`;
  const complaint = `${formatPlace(place)} is no longer the file that the plan was made for. Make a new plan.`;
  return sh`[ "$(${hash})" = ${sha256} ] || { printf '%s\\n' ${complaint} >&2; exit 1; }`;
}

function restoreFlags(scope: Scope, member: Instance, staged: DataPaths, source: RestoreSource): string[] {
  return [
    `--data-dir=${staged.dataDir}`,
    ...(hasOwnWal(staged) ? [`--wal-dir=${staged.walDir}`] : []),
    `--name=${memberName(member)}`,
    `--initial-cluster=${formatInitialCluster([peerOf(member)])}`,
    `--initial-advertise-peer-urls=${peerUrls(member).join(',')}`,
    // With the old token the IDs could be the old ones, and an old disk could join and diverge in silence.
    `--initial-cluster-token=requorum-${fileNameOf(scope.plan.asideFolder)}`,
    ...(source.kind === 'file' && source.file.hasChecksum ? [] : ['--skip-hash-check']),
  ];
}

/** Backups count too: one from after an earlier restore is all that may be left to show how high that went. */
function highestRevision({ assessment }: Scope, { cluster }: Instance): number {
  const members = sightings(assessment, cluster).map(({ status, disk }) => status?.revision ?? disk.revision);
  const backups = assessment.hosts.flatMap((host) => host.backups.map(({ revision }) => revision));
  return Math.max(0, ...[...members, ...backups].map((revision) => revision ?? 0));
}

/** Starts the staged data, clears its alarms, writes to it and compacts it. Resolves to its revision. */
async function tryOut(scope: Scope, member: Instance, oneShot: OneShot, staged: DataPaths): Promise<number> {
  const { instance } = oneShot;
  const quota = quotaOf(member);
  const control = sh`${etcdctl(instance)} --command-timeout 10m`;
  const work = sh`
    alarms=$(${control} alarm disarm); echo "$alarms"
    ${requests.put(instance)} | grep -q revision || { echo 'The restored data accepts no write.' >&2; exit 1; }
    revision=$(${requests.delete(instance)} | sed 's/.*"revision":"\\([0-9]*\\)".*/\\1/')
    ${control} compaction --physical "$revision"
    if echo "$alarms" | grep -q NOSPACE || [ "$(stat -c %s ${databasePath(staged)})" -ge ${Math.min(quota, Number.MAX_SAFE_INTEGER)} ]; then ${control} defrag; fi
    ${request(instance, 'maintenance/status', {}, 20)}`;
  const output = await scope.run(member.host, oneShot.around(work), LONG);
  const { header, dbSize } = parseReply<{ dbSize: string }>(linesOf(output).at(-1) ?? '');
  if (Number(dbSize) >= quota) {
    const message = `The restored data takes ${formatBytes(Number(dbSize))}, and etcd's quota is ${formatBytes(quota)}.`;
    throw refusal(message, 'Raise quota-backend-bytes on every member, then make a new plan.');
  }
  if (output.includes('CORRUPT')) {
    const text = 'The snapshot was taken while etcd reported that its members disagreed. Check the restored objects.';
    scope.followUp({ host: null, text, command: null, urgent: true });
  }
  return Number(header.revision);
}
