import { dataPaths, type EtcdFacts, type Instance } from '../../shared/model';
import { readDisk } from '../etcd/disk';
import { Gateway } from '../etcd/gateway';
import type { Shell } from '../ssh/types';

/**
 * A learner answers neither a member list nor a linearizable read. And it never stands for election, so it goes on
 * naming a dead leader for good. The list comes from its disk, and the read goes to that leader.
 */
export async function askThroughLeader(
  shell: Shell,
  learner: Instance,
  leaderId: string | null,
): Promise<Pick<EtcdFacts, 'membership' | 'quorumProved'>> {
  const { membership } = await readDisk(shell, dataPaths(learner));
  const urls = membership?.members.find(({ id }) => id === leaderId)?.clientUrls.join(',');
  if (!urls) return { membership, quorumProved: false };
  const leader = { ...learner, settings: { ...learner.settings, 'listen-client-urls': urls } };
  return { membership, quorumProved: await new Gateway(shell, leader).hasQuorum() };
}
