import { CircleCheck, CircleHelp, OctagonAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EtcdCluster, MemberState } from '../../shared/model/assessment';
import { byName, nameOf } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { memberLook } from '../components/looks';
import { Status, type Look } from '../components/Status';
import type { RingNode } from './Ring';

const quorumLooks: Record<EtcdCluster['quorum'], Look> = {
  held: { label: 'Quorum held', tone: 'good', icon: CircleCheck },
  lost: { label: 'Quorum lost', tone: 'bad', icon: OctagonAlert },
  unknown: { label: 'Quorum unknown', tone: 'warn', icon: CircleHelp },
};
const upStates: MemberState[] = ['serving', 'running', 'alive-to-peers'];

export function ringOf({ members }: EtcdCluster): RingNode[] {
  return byName(members).map((member) => ({
    name: nameOf(member),
    look: memberLook(member),
    up: upStates.includes(member.state),
    leads: member.isLeader,
  }));
}

export function Quorum({ cluster: { quorum, voters, votersUp, votersNeeded } }: { cluster: EtcdCluster }): ReactNode {
  const look = quorumLooks[quorum];
  return (
    <div className="quorum" data-tone={look.tone}>
      <Status look={look} />
      <div className="quorum-meter" aria-hidden>
        {Array.from({ length: voters }, (_, index) => (
          <i key={index} data-up={index < votersUp || undefined} />
        ))}
      </div>
      {voters > 0 && (
        <p className="small">
          {votersUp} of {countOf(voters, 'voter')} {quorum === 'unknown' ? 'seen' : 'up'}, {votersNeeded} needed
        </p>
      )}
    </div>
  );
}
