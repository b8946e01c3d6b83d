import {
  databasePath,
  dataPaths,
  formatInitialCluster,
  formatPlace,
  isUsableOn,
  memberName,
  peerOf,
  peerUrls,
  type DataPaths,
  type Instance,
  type RestoreSource,
  type SnapshotFile,
} from '../../../shared/model';
import { fileNameOf } from '../../../shared/paths';
import { SNAPSHOT_TOOL } from '../../etcd/snapshots/tool';
import { ASIDE_ROOT, lines, makeFolder, NEED_ROOM, run, sh, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, type Executor, type Scope } from '../work';
import { asideData, hasOwnWal, memberFolder, revisionLedger } from './aside';
import { fetchedPath } from './fetch-snapshot';
import { revisionAtRest, survivingDatabase } from './rescue';
import { revisionToReach, trialOf } from './staged';
import { trialEtcdOf } from './trial-etcd';

export const stageRestore: Executor<'stage-restore'> = ({ member, source }, scope) => {
  const { host } = member;
  const folder = memberFolder(scope, member);
  const staged = asideData(scope, member, 'staged');
  const { path, prepare } = inputOf(scope, member, source);
  const flags = restoreFlags(scope, member, staged, source);
  const restore = (bump: number | string): Script => sh`
    set --; if $utl snapshot restore --help | grep -q bump-revision; then set -- --bump-revision ${bump} --mark-compacted; fi
    $utl snapshot restore ${path} ${flags} "$@"`;
  const makeReady = sh`
    ${supervisorOf(member).useTools}
    ${SNAPSHOT_TOOL}
    ${makeFolder(folder)}; rm -rf ${staged.dataDir}
    ${prepare}
    ${NEED_ROOM} ${folder} "$(du -kL ${path} | cut -f1)"`;
  const tidy = sh`rm -rf ${staged.dataDir} ${staged.dataDir}.log ${staged.dataDir}.crt* ${staged.dataDir}.key; rmdir ${folder} ${scope.plan.asideFolder} ${ASIDE_ROOT}`;
  const trial = trialOf(scope, member);

  const stage = async (): Promise<void> => {
    const kept = await revisionOfSource(scope, member, source);
    const wanted = revisionToReach(scope, member);
    await scope.run(host, lines([makeReady, restore(Math.max(1, wanted - (kept ?? 0)))]), LONG);
    const revision = await trial.raiseTo(wanted);
    scope.sawRevision(member, 'kept', kept);
    const { dataDir } = dataPaths(member);
    const finish = sh`
      [ ! -d ${dataDir} ] || chown -R --reference=${dataDir} ${staged.dataDir}
      echo ${revision} >${revisionLedger(scope, member)}; sync -f ${staged.dataDir}`;
    await run(scope.shell(host), finish, LONG);
  };

  return {
    commands: [restore('REVISION'), ...trial.commands],
    apply: () =>
      stage().catch(async (error: unknown) => {
        await run(scope.shell(host), tidy).catch(() => {});
        throw error;
      }),
  };
};

async function revisionOfSource(scope: Scope, member: Instance, { kind }: RestoreSource): Promise<number | null> {
  if (kind === 'database') return revisionAtRest(scope, member);
  const { snapshot } = scope.assessment;
  return kind === 'file' && snapshot && 'revision' in snapshot ? snapshot.revision : null;
}

/** The file to restore, and the script that makes sure of it. */
function inputOf(scope: Scope, member: Instance, source: RestoreSource): { path: string; prepare: Script } {
  const checkStructure = (path: string): Script => sh`$utl snapshot status ${path}`;
  if (source.kind === 'empty') {
    const dataDir = `${memberFolder(scope, member)}/empty`;
    const empty = { dataDir, walDir: `${dataDir}/member/wal` };
    return { path: databasePath(empty), prepare: sh`rm -rf ${dataDir}\n${trialEtcdOf(member, empty).around(sh`:`)}` };
  }
  if (source.kind === 'database') {
    const path = survivingDatabase(scope, member);
    const prepare = sh`
      if ${supervisorOf(member).isRunning}; then echo 'etcd has been started here, so its database is not read.' >&2; exit 1; fi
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
