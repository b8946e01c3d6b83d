import type { ReactNode } from 'react';
import type { EtcdFacts, HostFacts, KubernetesFacts } from '../../shared/model';
import { traitsOf } from '../../shared/queries/supervisors';
import { CLUSTER_NAMES, figure, position } from '../../shared/report/wording';
import { formatBytes, formatDuration } from '../../shared/words';
import { Callout } from '../components/Callout';
import { Facts } from '../components/layout';
import { Age } from '../components/time';

export function Overview({ facts }: { facts: HostFacts }): ReactNode {
  const { failure, system, etcd, kubernetes, backups, unknown } = facts;
  const clock =
    system && `${formatDuration(system.clockOffsetMs)} ${system.clockOffsetMs < 0 ? 'behind' : 'ahead of'} yours`;
  return (
    <>
      {failure && (
        <Callout tone="warn" title={failure.message}>
          {failure.advice}
        </Callout>
      )}
      {system && (
        <Facts
          rows={[
            ['Host name', `${system.hostname} (${system.architecture})`],
            ['Addresses', system.addresses.join(', ')],
            ['Clock', Math.abs(system.clockOffsetMs) < 1000 ? 'Within a second of yours' : clock],
            ['Free space', formatBytes(system.freeBytes)],
            [
              'Backups',
              backups.length > 0 &&
                backups.map(({ path, modifiedAt }) => (
                  <p key={path}>
                    <code>{path}</code> <Age of={modifiedAt} />
                  </p>
                )),
            ],
          ]}
        />
      )}
      {etcd.map((each) => (
        <EtcdOverview key={each.cluster} etcd={each} />
      ))}
      {kubernetes && <KubernetesOverview kubernetes={kubernetes} />}
      {unknown.length > 0 && (
        <Callout tone="quiet" title="What could not be seen">
          <Facts rows={unknown.map(({ what, why }) => [what, why])} />
        </Callout>
      )}
    </>
  );
}

function EtcdOverview({ etcd }: { etcd: EtcdFacts }): ReactNode {
  const { install, status, disk, membership, peers } = etcd;
  const supervised = traitsOf(etcd).words;
  return (
    <Facts
      rows={[
        [CLUSTER_NAMES[etcd.cluster], `${etcd.version ?? 'Unknown version'}, ${etcd.process} ${supervised}`],
        ['Process', etcd.process === 'hung' && 'It exists, but answers on no port and does no work.'],
        ['Configuration', <code key="file">{install.configFile}</code>],
        ['Member', membership && <code>{`${membership.memberId} of cluster ${membership.clusterId}`}</code>],
        ['Revision', figure(status?.revision ?? disk.revision)],
        ['Last log entry', disk.lastEntry && position(disk.lastEntry)],
        ['Database', status && `${formatBytes(status.dbBytes)}, ${formatBytes(status.dbBytesInUse)} in use`],
        [
          'Data directory',
          disk.damage ??
            (disk.state === 'empty' ? 'Empty' : `${formatBytes(disk.usedBytes)}, ${formatBytes(disk.freeBytes)} free`),
        ],
        ['Errors', status?.errors.join('; ')],
        [
          'Peers',
          peers.length > 0 &&
            peers.map(({ url, answer }) => (
              <p key={url}>
                <code>{url}</code> {answer}
              </p>
            )),
        ],
      ]}
    />
  );
}

function KubernetesOverview({ kubernetes }: { kubernetes: KubernetesFacts }): ReactNode {
  const { nodeName, kubeletRuns, apiServerReady, controlPlane } = kubernetes;
  const endpoint = controlPlane?.endpoint;
  return (
    <Facts
      rows={[
        ['Node', nodeName],
        ['Kubelet', kubeletRuns ? 'Running' : 'Not running'],
        [
          'API server',
          controlPlane && [apiServerReady ? 'Ready' : 'Not ready', controlPlane.version].filter(Boolean).join(', '),
        ],
        ['It says', controlPlane?.complaint && <code>{controlPlane.complaint}</code>],
        ['Running', controlPlane?.running.join(', ')],
        [
          'Endpoint',
          endpoint &&
            `${endpoint.address}, port ${endpoint.port}: ${endpoint.answers === null ? 'not asked' : endpoint.answers ? 'answers' : 'no answer'}`,
        ],
      ]}
    />
  );
}
