import './cluster.css';
import { ChevronDown, ChevronUp, Crown, RefreshCw, Unlink } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { EtcdCluster } from '../../shared/model';
import { observedAt } from '../../shared/report/diagnosis';
import { byName, CLUSTER_NAMES, figure, nameOf } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Button, IconButton } from '../components/Button';
import { Badge, Status, type Indicator } from '../components/Status';
import { VirtualList } from '../components/VirtualList';
import { SearchField } from '../components/fields';
import { memberIndicator } from '../components/indicators';
import { Age } from '../components/time';
import { openDialog, refresh, stopDrill } from '../state/actions';
import { isBusy, isRunning, recordedIn, shownRun, useWizard } from '../state/store';
import { Quorum } from './Quorum';
import { Ring } from './Ring';
import { describe, matchesHost, useClusterView, type ClusterView, type HostView } from './cluster-view';
import { whenSeen } from './seen';

const SEARCH_FROM = 6;

export function ClusterPanel(): ReactNode {
  const clusterView = useClusterView();
  // A narrow window shows only the name and the quorum until it is unfolded.
  const [unfolded, setUnfolded] = useState(false);
  const drill = useWizard(({ session, view }) => session.drill !== null && !recordedIn(view));
  const busy = useWizard(isBusy);
  if (!clusterView) return null;
  return (
    <aside className="cluster stack" aria-label="Cluster" data-unfolded={unfolded || undefined}>
      <div className="cluster-head">
        <h2 className="clip">{clusterView.inventory.name}</h2>
        <Freshness clusterView={clusterView} />
      </div>
      <span className="cluster-fold">
        <IconButton
          label="Nodes"
          aria-expanded={unfolded}
          icon={unfolded ? ChevronUp : ChevronDown}
          onClick={() => setUnfolded(!unfolded)}
        />
      </span>
      {clusterView.clusters.map((cluster) => (
        <Members key={cluster.key} cluster={cluster} clusterView={clusterView} />
      ))}
      <OtherHosts clusterView={clusterView} />
      {drill && (
        <Button variant="quiet" disabled={busy} onClick={stopDrill}>
          Take the drill down
        </Button>
      )}
    </aside>
  );
}

function Freshness({ clusterView: { assessment } }: { clusterView: ClusterView }): ReactNode {
  const activity = useWizard((state) => state.session.activity);
  const inRun = useWizard((state) => {
    const run = shownRun(state);
    return run && whenSeen(run, isRunning(state) && run === state.run);
  });
  const seenAt = assessment && observedAt(assessment);
  const checked = seenAt ? (
    <>
      Checked <Age of={seenAt} />
    </>
  ) : (
    'Not checked yet'
  );
  if (inRun) return <p className="muted small">{inRun}</p>;
  return (
    <>
      <p className="muted small">{activity === 'diagnosing' ? 'Checking…' : checked} </p>
      <IconButton label="Check again" icon={RefreshCw} busy={activity !== null} onClick={refresh} />
    </>
  );
}

function Members({ cluster, clusterView }: { cluster: EtcdCluster; clusterView: ClusterView }): ReactNode {
  return (
    <div className="members">
      {clusterView.clusters.length > 1 && <h3 className="eyebrow">{CLUSTER_NAMES[cluster.key]}</h3>}
      <Quorum cluster={cluster} />
      {cluster.key === 'main' && cluster.members.length > 0 && (
        <Ring cluster={cluster} assessment={clusterView.assessment} />
      )}
      <ul aria-label={`Members of ${CLUSTER_NAMES[cluster.key]}`}>
        {byName(cluster.members).map((member) => {
          const host = clusterView.hosts.get(member.host ?? '');
          const apiDown = !clusterView.inRun && host?.facts?.kubernetes?.apiServerReady === false;
          const aside = member.lag ? `${figure(member.lag)} behind` : apiDown ? 'API not ready' : '';
          const detail = host
            ? describe({ ...host.lead, roles: [...new Set(['etcd' as const, ...host.lead.roles])] })
            : 'Not in the inventory';
          return (
            <li key={member.id}>
              <Node
                name={nameOf(member)}
                known={!!host}
                indicator={memberIndicator(member, clusterView.assessment)}
                detail={detail}
                aside={aside}
              >
                {member.isLeader && (
                  <Badge tone="accent">
                    <Crown /> Leader
                  </Badge>
                )}
              </Node>
            </li>
          );
        })}
      </ul>
      {cluster.brokenLinks.map(({ from, to }) => (
        <p key={`${from} ${to}`} className="broken-link row small toned" data-tone="bad">
          <Unlink /> <span>{`${from} cannot reach ${to}`}</span>
        </p>
      ))}
    </div>
  );
}

function OtherHosts({ clusterView: { hosts, clusters, inRun } }: { clusterView: ClusterView }): ReactNode {
  const [search, setSearch] = useState('');
  const members = new Set(clusters.flatMap((cluster) => cluster.members.map((member) => member.host)));
  const others = [...hosts.values()].filter(({ lead }) => !members.has(lead.name));
  const isWorker = ({ lead }: HostView): boolean => lead.roles.length === 1 && lead.roles[0] === 'worker';
  const nodes = others.filter((host) => !isWorker(host));
  const workers = others.filter(isWorker);
  const found = workers.filter((host) => matchesHost(host, search));
  const when = inRun ? ', before the run' : '';
  return (
    <>
      {nodes.length > 0 && (
        <div className="hosts">
          <h3 className="eyebrow">{members.size > 0 ? `Other hosts${when}` : 'Hosts'}</h3>
          <VirtualList label="Other hosts" items={nodes} rowHeight={48} maxRows={8}>
            {({ lead, indicator }) => <Node name={lead.name} known indicator={indicator} detail={describe(lead)} />}
          </VirtualList>
        </div>
      )}
      {workers.length > 0 && (
        <div className="hosts">
          <h3 className="eyebrow">{countOf(workers.length, 'worker') + when}</h3>
          {workers.length >= SEARCH_FROM && <SearchField label="Search workers" value={search} onChange={setSearch} />}
          <VirtualList label="Workers" items={found} rowHeight={32} maxRows={8}>
            {({ lead, indicator }) => <Node name={lead.name} known indicator={indicator} />}
          </VirtualList>
          {found.length === 0 && <p className="muted small">No worker matches.</p>}
        </div>
      )}
    </>
  );
}

interface NodeProps {
  name: string;
  /** It is a host of the inventory, so there is more to show. */
  known: boolean;
  indicator: Indicator;
  detail?: string;
  aside?: string;
  children?: ReactNode;
}

function Node({ name, known, indicator, detail, aside, children }: NodeProps): ReactNode {
  return (
    <button type="button" className="node" disabled={!known} onClick={() => openDialog({ kind: 'host', name })}>
      <span className="row">
        <strong className="clip" title={name}>
          {name}
        </strong>{' '}
        {children}
      </span>{' '}
      <Status indicator={indicator} /> {detail && <span className="muted small clip">{detail}</span>}{' '}
      {aside && <span className="node-aside muted small figure">{aside}</span>}
    </button>
  );
}
