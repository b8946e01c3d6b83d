import { formatPosition, type MemberView } from '../../model';
import { disksMakeQuorum, labelOf, membersIn, nameOfCluster } from '../../queries/etcd';
import { quorumInWords } from '../../queries/quorum';
import { listOf } from '../../words';
import { perCluster, type Rule } from '../rule';

const STATES: Record<MemberView['state'], string> = {
  serving: 'serves',
  running: 'runs, but has no leader',
  'alive-to-peers': 'answers its peers, but not SSH',
  stopped: 'is stopped',
  wiped: 'has no data',
  damaged: 'has damaged data',
  stray: "holds another cluster's data",
  unreachable: 'answers neither SSH nor its peers',
  unknown: 'could not be read',
};

function describe(member: MemberView): string {
  const log = member.lastEntry ? ` Its log ends at ${formatPosition(member.lastEntry)}.` : '';
  return `${labelOf(member)} ${STATES[member.state]}.${log}`;
}

export const quorumLost: Rule<'quorum-lost'> = {
  id: 'quorum-lost',
  find: perCluster((_, cluster) => {
    if (cluster.quorum !== 'lost') return [];
    const lastResort =
      membersIn(cluster, 'running', 'stopped').length > 0 ? 'rebuild from the freshest survivor' : 'restore a snapshot';
    const withoutRevival = `Bring the missing hosts back if you can. Otherwise, ${lastResort}.`;
    const unread = membersIn(cluster, 'unknown').map(labelOf);
    const otherwise = unread.length > 0 ? `Read what could not be seen on ${listOf(unread)}.` : withoutRevival;
    return {
      severity: 'critical',
      hosts: cluster.members.filter(({ state }) => state !== 'running' && state !== 'unknown').map(labelOf),
      summary: `Quorum is lost in ${nameOfCluster(cluster)}: ${quorumInWords(cluster)}.`,
      evidence: cluster.members.map((member) => ({ host: member.host, text: describe(member) })),
      repair: disksMakeQuorum(cluster) ? 'Start the stopped members: their disks make a quorum.' : otherwise,
    };
  }),
};
