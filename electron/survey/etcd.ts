import { toProblem } from '../../shared/errors';
import {
  dataPaths,
  instanceOf,
  parseInitialCluster,
  peerUrls,
  shareUrl,
  type CertificateFacts,
  type DiskFacts,
  type EtcdFacts,
  type HostFacts,
  type Instance,
  type Membership,
  type PeerProbe,
} from '../../shared/model';
import { majorityOf } from '../../shared/queries/quorum';
import { readDisk } from '../etcd/disk';
import { readDeleted } from '../etcd/disk/deleted';
import { Gateway } from '../etcd/gateway';
import { probePeers } from '../etcd/peers';
import type { Check } from '../host';
import type { Shell } from '../ssh/types';
import { supervisorOf } from '../supervisors';
import type { Installed } from '../supervisors/supervisor';
import { readDamageInLog, withLargest } from './disk';
import { readFiles } from './etcd-files';
import { readHeld } from './held';
import { isHung } from './hung';

/** Once authentication is on, the gateway turns away a certificate that names someone, and a read that names nobody. */
const NEEDS_LOGIN = /CommonName of client sending a request against gateway|etcdserver: user name is empty/;

export type Prober = (witness: Instance, urls: string[]) => Promise<EtcdFacts['peers']>;

export async function readEtcd(
  shell: Shell,
  { name: host, record }: Pick<HostFacts, 'name' | 'record'>,
  installed: Installed,
  check: Check,
  prober: Prober = (instance, urls) => probePeers(shell, instance, urls),
): Promise<{ etcd: EtcdFacts; certificates: CertificateFacts[] }> {
  const instance = instanceOf(host, installed);
  const isRunning = installed.process === 'running';
  const probe = (urls: string[]): Promise<EtcdFacts['peers']> =>
    check("etcd's peers", [], () => prober(instance, urls));
  // A silent peer takes longest to tell, so the configured ones are tried before the real list is known.
  const own = peerUrls(instance);
  const configured = parseInitialCluster(instance)
    .flatMap((peer) => peer.peerUrls)
    .filter((url) => !own.includes(url));
  const earlyProbes = probe(configured);

  let needsLogin = false;
  const refused: Refused = (error) => {
    needsLogin ||= NEEDS_LOGIN.test(toProblem(error).message);
    return null;
  };
  const [files, live, held] = await Promise.all([
    check("etcd's files", null, () => readFiles(shell, instance, isRunning, check)),
    isRunning ? check("etcd's status", null, () => askMember(shell, instance, earlyProbes, refused)) : null,
    installed.held ? check("etcd's data", null, () => readHeld(shell, instance)) : null,
  ]);
  // What a finished run has set aside is a backup, and no longer the member's data.
  const aside = record?.isOpen ? held?.aside : null;
  const isRead = !live?.quorumProved && (files === null || files.data === 'present' || Boolean(aside));
  const [stored, crash, hangs, fileSystems] = await Promise.all([
    isRead ? check("etcd's data", null, () => readDisk(shell, aside?.paths ?? dataPaths(instance))) : null,
    isRead && !live && !held?.isSwapped ? check("etcd's log", null, () => readDamageInLog(shell, instance)) : null,
    isRunning && !live && check("etcd's status", false, () => isHung(shell, instance)),
    Promise.all(
      (files?.fileSystems ?? []).map((disk) =>
        check('what fills the disk', disk, () => withLargest(shell, disk, live?.status ?? null)),
      ),
    ),
  ]);
  // A wiped member dies like one whose log was cut, but has no entry to show for it.
  const damage = stored?.damage ?? (stored?.lastEntry?.index ? crash : null);
  // etcd itself replaces its database and purges its log, so only what a second check still finds counts.
  const mayBeDeleted = isRunning && (files === null || files.mayBeDeleted);
  const deleted = mayBeDeleted
    ? await check("etcd's open files", undefined, () =>
        readDeleted(shell, supervisorOf(instance).pids, dataPaths(instance)),
      )
    : undefined;
  const membership = live?.membership ?? stored?.membership ?? null;

  const listed = membership?.members.flatMap((member) => member.peerUrls).filter((url) => !own.includes(url));
  // Where the member list has another URL for it, both are tried, to tell which is right.
  const self = membership?.members.find(({ id }) => id === membership.memberId);
  const doubted = self && !shareUrl(self.peerUrls, own) ? own : [];
  const lateProbes = probe([...(listed ?? []).filter((url) => !configured.includes(url)), ...doubted]);
  const state = stored ? (damage ? 'damaged' : 'intact') : files?.data === 'absent' ? 'empty' : 'unread';
  const disk: DiskFacts = {
    state,
    damage,
    lastEntry: stored?.lastEntry ?? null,
    revision: stored?.revision ?? deleted?.revision ?? null,
    unappliedWrites: stored?.unappliedWrites,
    committedIndex: stored?.committedIndex,
    isLogDamaged: stored?.isLogDamaged,
    modifiedAt: stored?.modifiedAt ?? null,
    usedBytes: files?.usedBytes ?? 0,
    freeBytes: fileSystems[0]?.freeBytes ?? 0,
    fileSystems,
    unmounted: files?.unmounted,
    begunAt: files?.begunAt,
    alarms: stored?.alarms,
    deleted,
  };
  return {
    etcd: {
      ...installed,
      ...(hangs && { process: 'hung' }),
      ...(held?.isSwapped && { isSwapped: true }),
      ...(aside && { setAsideIn: aside.folder }),
      version: live?.version ?? files?.version ?? null,
      status: live?.status ?? null,
      quorumProved: live?.quorumProved ?? false,
      authEnabled: needsLogin || stored?.authEnabled || undefined,
      membership,
      disk,
      peers: [...(await earlyProbes), ...(await lateProbes)],
      certificateFiles: files?.certificateFiles ?? [],
      missingTools: files?.missingTools ?? [],
      missingFiles: files?.missingFiles ?? [],
      log: files?.log ?? [],
    },
    certificates: files?.certificates ?? [],
  };
}

type Standing = Pick<EtcdFacts, 'membership' | 'quorumProved'>;
type Live = Standing & Pick<EtcdFacts, 'status' | 'version'>;

/** Told of each question that the member did not answer. */
type Refused = (error: unknown) => null;

/** Null when the client port serves nothing, which is normal for a member that was restarted without quorum. */
async function askMember(
  shell: Shell,
  instance: Instance,
  probes: Promise<PeerProbe[]>,
  refused: Refused,
): Promise<Live | null> {
  const gateway = new Gateway(shell, instance);
  const [answer, membership] = await Promise.all([
    gateway.status().catch(refused),
    gateway.membership().catch(refused),
  ]);
  if (!answer) return null;
  const { version, isLearner, ...status } = answer;
  if (isLearner) return { version, status, ...(await askThroughLeader(shell, instance, status.leaderId)) };
  // For some seconds a member still names a dead leader. The read need not be waited out once a majority is silent.
  const read = status.leaderId === null ? null : gateway.revision().catch(refused);
  const agreed = await Promise.race([read, probes.then((seen) => (isOutnumbered(membership, seen) ? null : read))]);
  const revision = agreed ?? status.revision;
  return { version, status: { ...status, revision }, membership, quorumProved: agreed !== null };
}

function isOutnumbered(membership: Membership | null, probes: readonly PeerProbe[]): boolean {
  const silent = probes.filter(({ answer }) => answer === 'silent').map(({ url }) => url);
  const voters = membership?.members.filter(({ isLearner }) => !isLearner) ?? [];
  const possible = voters.filter((voter) => !voter.peerUrls.every((url) => silent.includes(url)));
  return voters.length > 0 && possible.length < majorityOf(voters.length);
}

/**
 * A learner answers neither a member list nor a linearizable read. And it never stands for election, so it goes on
 * naming a dead leader for good. The list comes from its disk, and the read goes to that leader.
 */
async function askThroughLeader(shell: Shell, learner: Instance, leaderId: string | null): Promise<Standing> {
  const { membership } = await readDisk(shell, dataPaths(learner));
  const urls = membership?.members.find(({ id }) => id === leaderId)?.clientUrls.join(',');
  if (!urls) return { membership, quorumProved: false };
  const leader = { ...learner, settings: { ...learner.settings, 'listen-client-urls': urls } };
  const revision = await new Gateway(shell, leader).revision().catch(() => null);
  return { membership, quorumProved: revision !== null };
}
