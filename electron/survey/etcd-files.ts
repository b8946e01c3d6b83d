import {
  dataPaths,
  type CertificateFacts,
  type EtcdFacts,
  type FileSystemFacts,
  type Instance,
} from '../../shared/model';
import { folderOf } from '../../shared/paths';
import { parseCertificates, printCertificates } from '../certificates/read';
import { printDeleted } from '../etcd/disk/deleted';
import { checkSections, EXISTS, linesOf, LIST_FOLDER, sh, trySections, UNMOUNTED, type Check } from '../host';
import type { Shell } from '../ssh/types';
import { supervisorOf } from '../supervisors';
import { parseFileSystems, printFileSystems } from './disk';
import { logLines, printLog } from './log';

const LOG_LINES = 40;
const DATA_FILE = /^\d+ \d+ (db|.*\.wal)$/m;

const SUBJECTS = {
  data: "etcd's data",
  unmounted: "etcd's data",
  founded: "the size of etcd's data",
  open: "etcd's open files",
  used: "the size of etcd's data",
  free: "the room on etcd's disk",
  version: "etcd's version",
  missing: "etcd's tools",
  absent: "etcd's certificates",
  log: "etcd's log",
  files: "the folder of etcd's certificates",
  certificates: "etcd's certificates",
};

interface Files extends Pick<EtcdFacts, 'version' | 'missingTools' | 'missingFiles' | 'log' | 'certificateFiles'> {
  data: 'present' | 'absent' | 'unknown';
  /** The process has files open that are not in their place. */
  mayBeDeleted: boolean;
  usedBytes: number;
  unmounted?: string;
  begunAt?: string;
  fileSystems: FileSystemFacts[];
  certificates: CertificateFacts[];
}

/** What one round trip tells of a member's files. Each part that fails is a gap of its own. */
export async function readFiles(shell: Shell, instance: Instance, isRunning: boolean, check: Check): Promise<Files> {
  const supervisor = supervisorOf(instance);
  const paths = dataPaths(instance);
  const { dataDir, walDir } = paths;
  const { settings } = instance;
  const inUse = Object.keys(settings).filter((setting) => /(cert|ca)-file$/.test(setting));
  const needed = Object.entries(settings).flatMap(
    ([setting, path]) => (/(cert|key|ca)-file$/.test(setting) && path) || [],
  );
  const folder = settings['cert-file'] ? folderOf(settings['cert-file']) : '/nonexistent';
  const sections = await trySections(shell, {
    data: sh`${LIST_FOLDER} ${dataDir}/member/snap && ${LIST_FOLDER} ${walDir}`,
    unmounted: sh`${UNMOUNTED} ${dataDir} noauto; ${UNMOUNTED} ${walDir} noauto`,
    // A restored or forced member starts with a raft snapshot, and any other soon gets one.
    founded: sh`set -- ${dataDir}/member/snap/*.snap; [ -e "$1" ] || stat -Lc %Y ${dataDir}/member 2>/dev/null || true`,
    open: isRunning ? printDeleted(supervisor.pids, paths) : sh`:`,
    // Either folder may be absent, and files go while they are counted.
    used: sh`du -skcL ${dataDir}/member ${walDir} 2>/dev/null | tail -n 1 | grep total`,
    free: printFileSystems(instance),
    version: supervisor.version,
    missing: supervisor.missingTools,
    absent: sh`for file in ${[...new Set(needed)]}; do [ -s "$file" ] || echo "$file"; done`,
    log: printLog(instance, LOG_LINES),
    files: sh`! ${EXISTS} ${folder} || ls ${folder}`,
    certificates: printCertificates(
      sh`${inUse.map((setting) => settings[setting] ?? '')} ${folder}/*.pem ${folder}/*.crt`,
    ),
  });
  const seen = await checkSections(check, sections, SUBJECTS);
  return {
    data: sections.data.failure ? 'unknown' : DATA_FILE.test(seen.data) ? 'present' : 'absent',
    ...(seen.unmounted && DATA_FILE.test(seen.data) && { unmounted: linesOf(seen.unmounted)[0] }),
    ...(Number(seen.founded) > 0 && { begunAt: new Date(Number(seen.founded) * 1000).toISOString() }),
    mayBeDeleted: seen.open !== '',
    usedBytes: (Number.parseInt(seen.used) || 0) * 1024,
    fileSystems: parseFileSystems(seen.free),
    version: /\d+\.\d+\.\d+/.exec(seen.version)?.[0] ?? null,
    missingTools: linesOf(seen.missing),
    missingFiles: linesOf(seen.absent),
    log: logLines(shell, seen.log),
    certificateFiles: linesOf(seen.files).filter((name) => /\.(pem|crt|key)$/.test(name)),
    certificates: parseCertificates(seen.certificates),
  };
}
