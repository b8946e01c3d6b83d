import type { ReactNode } from 'react';
import type { EtcdCluster } from '../../shared/model';
import { votersText } from '../../shared/report/wording';
import { Status } from '../components/Status';
import { quorumIndicators } from '../components/indicators';

export function Quorum({ cluster }: { cluster: EtcdCluster }): ReactNode {
  const { quorum, voters, votersUp } = cluster;
  const indicator = quorumIndicators[quorum];
  return (
    <div className="quorum" data-tone={indicator.tone}>
      <Status indicator={indicator} />
      <div className="quorum-meter" aria-hidden>
        {Array.from({ length: voters }, (_, index) => (
          <i key={index} data-up={index < votersUp || undefined} />
        ))}
      </div>
      {voters > 0 && <p className="small">{votersText(cluster)}</p>}
    </div>
  );
}
