import type { ReactNode } from 'react';
import type { EtcdCluster } from '../../shared/model/assessment';
import { votersText } from '../../shared/report/wording';
import { Status } from '../components/Status';
import { quorumLooks } from '../components/looks';

export function Quorum({ cluster }: { cluster: EtcdCluster }): ReactNode {
  const { quorum, voters, votersUp } = cluster;
  const look = quorumLooks[quorum];
  return (
    <div className="quorum" data-tone={look.tone}>
      <Status look={look} />
      <div className="quorum-meter" aria-hidden>
        {Array.from({ length: voters }, (_, index) => (
          <i key={index} data-up={index < votersUp || undefined} />
        ))}
      </div>
      {voters > 0 && <p className="small">{votersText(cluster)}</p>}
    </div>
  );
}
