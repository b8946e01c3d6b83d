import type {
  CertificateFacts,
  DiskFacts,
  EtcdFacts,
  FileSystemFacts,
  Membership,
  PeerProbe,
} from '../../shared/model/facts';
import { dataPaths, instanceOf, parseInitialCluster, peerUrls } from '../../shared/model/instance';
import type { Instance } from '../../shared/model/instance';
import { folderOf } from '../../shared/paths';
import { majorityOf } from '../../shared/quorum';
import { readDisk } from '../etcd/disk';
import { readDeleted } from '../etcd/disk/deleted';
import { Gateway } from '../etcd/gateway';
import { probePeers } from '../etcd/peers';
import { layoutOf } from '../layouts';
import type { Installed } from '../layouts/layout';
import { sh } from '../ssh/script';
import type { Shell } from '../ssh/types';
import { parseCertificates, printCertificates } from './certificates';
import { parseFileSystems, printFileSystems, readDamageInLog, withLargest } from './disk';
import { askThroughLeader } from './learner';
import { linesOf, readSections, type Look } from './sections';

const LOG_LINES = 40;
const LOG_LINE_LENGTH = 600;

export type Prober = (witness: Instance, urls: string[]) => Promise<EtcdFacts['peers']>;

export async function readEtcd(
  shell: Shell,
  host: string,
  installed: Installed,
  look: Look,
  prober: Prober = (instance, urls) => probePeers(shell, instance, urls),
): Promise<{ etcd: EtcdFacts; certificates: CertificateFacts[] }> {
  const instance = instanceOf(host, installed);
  const probe = (urls: string[]): Promise<EtcdFacts['peers']> => look("etcd's peers", [], () => prober(instance, urls));
  // A silent peer takes longest to tell, so the configured ones are tried before the real list is known.
  const own = peerUrls(instance);
  const configured = parseInitialCluster(instance)
    .flatMap((peer) => peer.peerUrls)
    .filter((url) => !own.includes(url));
  const earlyProbes = probe(configured);

  const [files, live] = await Promise.all([
    look("etcd's files", null, () => readFiles(shell, instance)),
    installed.process === 'running' ? look("etcd's status", null, () => askMember(shell, instance, earlyProbes)) : null,
  ]);
  const isRead = !live?.quorumProved && files?.hasData !== false;
  const [stored, crash, fileSystems] = await Promise.all([
    isRead ? look("etcd's data", null, () => readDisk(shell, dataPaths(instance))) : null,
    isRead && !live ? look("etcd's log", null, () => readDamageInLog(shell, instance)) : null,
    Promise.all(
      (files?.fileSystems ?? []).map((disk) =>
        look('what fills the disk', disk, () => withLargest(shell, disk, live?.status ?? null)),
      ),
    ),
  ]);
  // A wiped member dies like one whose log was cut, but has no entry to show for it.
  const damage = stored?.damage ?? (stored?.lastEntry?.index ? crash : null);
  const mayBeDeleted = installed.process === 'running' && (damage !== null || files?.hasData === false);
  const deleted = mayBeDeleted
    ? await look("etcd's open files", undefined, () => readDeleted(shell, layoutOf(instance).pids))
    : undefined;
  const membership = live?.membership ?? stored?.membership ?? null;

  const listed = membership?.members.flatMap((member) => member.peerUrls).filter((url) => !own.includes(url));
  const lateProbes = probe((listed ?? []).filter((url) => !configured.includes(url)));
  const state = stored ? (damage ? 'damaged' : 'intact') : files?.hasData === false ? 'empty' : 'unread';
  const disk: DiskFacts = {
    state,
    damage,
    lastEntry: stored?.lastEntry ?? null,
    revision: stored?.revision ?? deleted?.revision ?? null,
    unappliedWrites: stored?.unappliedWrites,
    modifiedAt: stored?.modifiedAt ?? null,
    usedBytes: files?.usedBytes ?? 0,
    freeBytes: fileSystems[0]?.freeBytes ?? 0,
    fileSystems,
    alarms: stored?.alarms,
    deleted,
  };
  return {
    etcd: {
      ...installed,
      version: live?.version ?? files?.version ?? null,
      status: live?.status ?? null,
      quorumProved: live?.quorumProved ?? false,
      membership,
      disk,
      peers: [...(await earlyProbes), ...(await lateProbes)],
      certificateFiles: files?.certificateFiles ?? [],
      missingTools: files?.missingTools ?? [],
      log: files?.log ?? [],
    },
    certificates: files?.certificates ?? [],
  };
}

type Live = Pick<EtcdFacts, 'status' | 'membership' | 'quorumProved' | 'version'>;

/** Null when the client port serves nothing, which is normal for a member that was restarted without quorum. */
async function askMember(shell: Shell, instance: Instance, probes: Promise<PeerProbe[]>): Promise<Live | null> {
  const gateway = new Gateway(shell, instance);
  const [answer, membership] = await Promise.all([
    gateway.status().catch(() => null),
    gateway.membership().catch(() => null),
  ]);
  if (!answer) return null;
  const { version, isLearner, ...status } = answer;
  if (isLearner) return { version, status, ...(await askThroughLeader(shell, instance, status.leaderId)) };
  // For some seconds a member still names a dead leader. The read need not be waited out once a majority is silent.
  const read = status.leaderId === null ? null : gateway.revision().catch(() => null);
  const agreed = await Promise.race([read, probes.then((seen) => (isOutnumbered(membership, seen) ? null : read))]);
  return {
    version,
    status: { ...status, revision: agreed ?? status.revision },
    membership,
    quorumProved: agreed !== null,
  };
}

function isOutnumbered(membership: Membership | null, probes: readonly PeerProbe[]): boolean {
  const silent = probes.filter(({ answer }) => answer === 'silent').map(({ url }) => url);
  const voters = membership?.members.filter(({ isLearner }) => !isLearner) ?? [];
  const possible = voters.filter((voter) => !voter.peerUrls.every((url) => silent.includes(url)));
  return voters.length > 0 && possible.length < majorityOf(voters.length);
}

interface Files {
  hasData: boolean;
  usedBytes: number;
  fileSystems: FileSystemFacts[];
  version: string | null;
  missingTools: string[];
  log: string[];
  certificateFiles: string[];
  certificates: CertificateFacts[];
}

async function readFiles(shell: Shell, instance: Instance): Promise<Files> {
  const layout = layoutOf(instance);
  const { dataDir, walDir } = dataPaths(instance);
  const { settings } = instance;
  const inUse = Object.keys(settings).filter((setting) => /(cert|ca)-file$/.test(setting));
  const folder = settings['cert-file'] ? folderOf(settings['cert-file']) : '/nonexistent';
  const seen = await readSections(shell, {
    data: sh`ls ${walDir}/*.wal ${dataDir}/member/snap/db`,
    used: sh`du -skc ${dataDir}/member ${walDir} | tail -n 1`,
    free: printFileSystems(instance),
    version: layout.version,
    missing: layout.missingTools,
    log: layout.logTail(LOG_LINES),
    files: sh`ls ${folder}`,
    certificates: printCertificates(
      sh`${inUse.map((setting) => settings[setting] ?? '')} ${folder}/*.pem ${folder}/*.crt`,
    ),
  });
  return {
    hasData: seen.data !== '',
    usedBytes: (Number.parseInt(seen.used) || 0) * 1024,
    fileSystems: parseFileSystems(seen.free),
    version: /\d+\.\d+\.\d+/.exec(seen.version)?.[0] ?? null,
    missingTools: linesOf(seen.missing),
    log: linesOf(seen.log).map((line) => line.slice(0, LOG_LINE_LENGTH)),
    certificateFiles: linesOf(seen.files).filter((name) => /\.(pem|crt|key)$/.test(name)),
    certificates: parseCertificates(seen.certificates),
  };
}
