import { Pencil } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { EtcdFacts, HostFacts } from '../../shared/model/facts';
import type { HostValue, InventoryHost, Source } from '../../shared/model/inventory';
import { CLUSTER_NAMES, figure, NONE, position } from '../../shared/report/wording';
import { formatBytes, formatDuration } from '../../shared/words';
import { Button } from '../components/Button';
import { Callout } from '../components/Callout';
import { Dialog } from '../components/Dialog';
import { SearchField } from '../components/fields';
import { Empty, Facts, Table } from '../components/layout';
import { Log, useLogScan } from '../components/Log';
import { Status } from '../components/Status';
import { Tabs } from '../components/Tabs';
import { Age } from '../components/time';
import { Findings } from '../diagnose/Findings';
import { closeDialog, openDialog } from '../state/actions';
import { useWizard } from '../state/store';
import { Certificates } from './Certificates';
import { describe, usePicture } from './picture';

export function HostDialog({ name }: { name: string }): ReactNode {
  const picture = usePicture();
  const host = picture?.hosts.get(name);
  if (!picture || !host) return null;
  const { lead, facts, look } = host;
  const findings = picture.assessment?.findings.filter((finding) => finding.hosts.includes(name)) ?? [];
  const overview = (
    <>
      {facts ? <Overview facts={facts} /> : <Empty>It has not answered yet.</Empty>}
      {findings.length > 0 && <Findings findings={findings} />}
    </>
  );
  return (
    <Dialog title={name} wide onClose={closeDialog}>
      <p className="row wrap muted small">
        <Status look={look} />
        <span>{describe(lead)}</span>
        {facts && <span>· checked {picture.inRun ? 'before the run' : <Age of={facts.observedAt} />}</span>}
      </p>
      <div className="host-tabs">
        <Tabs
          label="About this host"
          tabs={[
            { name: 'Evidence', content: overview },
            {
              name: 'Certificates',
              count: facts?.certificates.length,
              content: <Certificates hosts={facts ? [facts] : []} />,
            },
            { name: 'Log', content: <HostLog facts={facts} /> },
            { name: 'Inventory', content: <InventoryValues lead={lead} editable={!picture.inRun} /> },
          ]}
        />
      </div>
    </Dialog>
  );
}

function Overview({ facts: { failure, system, etcd, kubernetes, backups, unknown } }: { facts: HostFacts }): ReactNode {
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
            ['API server', kubernetes?.isControlPlane && (kubernetes.apiServerReady ? 'Ready' : 'Not ready')],
          ]}
        />
      )}
      {etcd.map((each) => (
        <EtcdOverview key={each.cluster} etcd={each} />
      ))}
      {unknown.length > 0 && (
        <Callout tone="neutral" title="What could not be seen">
          <Facts rows={unknown.map(({ what, why }) => [what, why])} />
        </Callout>
      )}
    </>
  );
}

function EtcdOverview({ etcd }: { etcd: EtcdFacts }): ReactNode {
  const { install, status, disk, membership, peers } = etcd;
  const layout = install.layout === 'systemd' ? 'under systemd' : 'as a static pod';
  return (
    <Facts
      rows={[
        [CLUSTER_NAMES[etcd.cluster], `${etcd.version ?? 'Unknown version'}, ${etcd.process} ${layout}`],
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

function HostLog({ facts }: { facts: HostFacts | undefined }): ReactNode {
  const [search, setSearch] = useState('');
  const entries = useMemo(() => facts?.etcd.flatMap(({ log }) => log.map((text) => ({ text }))) ?? [], [facts]);
  const scan = useLogScan(entries, search);
  if (entries.length === 0) return <Empty>No etcd log was read from this host.</Empty>;
  return (
    <>
      <div className="row">
        <SearchField label="Search the log" value={search} onChange={setSearch} />
      </div>
      <Log label="The end of etcd's log" scan={scan} search={search} maxRows={17} />
    </>
  );
}

const valueNames: Record<HostValue, string> = {
  address: 'SSH address',
  port: 'SSH port',
  user: 'SSH user',
  memberName: 'Member name',
  bindAddress: 'Listens on',
  accessAddress: 'Peers dial',
};

function sourceText(source: Source | undefined): string {
  return source ? `${source.file}:${source.line}` : NONE;
}

function InventoryValues({ lead, editable }: { lead: InventoryHost; editable: boolean }): ReactNode {
  const busy = useWizard((state) => state.session.activity !== null);
  const row = (name: string, value: ReactNode, source: Source | undefined): ReactNode => (
    <tr key={name}>
      <th scope="row">{name}</th>
      <td>{value ?? <span className="muted">Not set</span>}</td>
      <td className="mono muted">{sourceText(source)}</td>
    </tr>
  );
  return (
    <>
      <Table label="Values from the inventory" head={['Setting', 'Value', 'Set in']}>
        {row('Name', lead.name, lead.sources.name)}
        {(Object.keys(valueNames) as HostValue[]).map((key) =>
          row(
            valueNames[key],
            lead.unresolved[key] ? `Unresolved: ${lead.unresolved[key]}` : lead[key],
            lead.sources[key],
          ),
        )}
      </Table>
      {editable && (
        <div>
          <Button icon={Pencil} disabled={busy} onClick={() => openDialog({ kind: 'edit-host', name: lead.name })}>
            Edit this host
          </Button>
        </div>
      )}
    </>
  );
}
