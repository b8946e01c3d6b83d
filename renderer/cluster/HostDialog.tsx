import { Pencil } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { HostFacts, HostValue, InventoryHost, Source } from '../../shared/model';
import { NONE } from '../../shared/report/wording';
import { Button } from '../components/Button';
import { Dialog } from '../components/Dialog';
import { Log, useLogSearch } from '../components/Log';
import { Status } from '../components/Status';
import { Tabs } from '../components/Tabs';
import { SearchField } from '../components/fields';
import { Empty, Table } from '../components/layout';
import { Age } from '../components/time';
import { Findings } from '../diagnose/Findings';
import { closeDialog, openDialog } from '../state/actions';
import { isBusy, useWizard } from '../state/store';
import { Certificates } from './Certificates';
import { Overview } from './Overview';
import { describe, useClusterView } from './cluster-view';

export function HostDialog({ name }: { name: string }): ReactNode {
  const clusterView = useClusterView();
  const host = clusterView?.hosts.get(name);
  if (!clusterView || !host) return null;
  const { lead, facts, indicator } = host;
  const findings = clusterView.assessment?.findings.filter((finding) => finding.hosts.includes(name)) ?? [];
  const overview = (
    <>
      {facts ? <Overview facts={facts} /> : <Empty>It has not answered yet.</Empty>}
      {findings.length > 0 && <Findings findings={findings} />}
    </>
  );
  return (
    <Dialog title={name} wide onClose={closeDialog}>
      <p className="row wrap muted small">
        <Status indicator={indicator} />
        <span>{describe(lead)}</span>
        {facts && <span>· checked {clusterView.inRun ? 'before the run' : <Age of={facts.observedAt} />}</span>}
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
            { name: 'Inventory', content: <InventoryValues lead={lead} editable={!clusterView.inRun} /> },
          ]}
        />
      </div>
    </Dialog>
  );
}

function HostLog({ facts }: { facts: HostFacts | undefined }): ReactNode {
  const [search, setSearch] = useState('');
  const entries = useMemo(() => facts?.etcd.flatMap(({ log }) => log.map((text) => ({ text }))) ?? [], [facts]);
  const log = useLogSearch(entries, search);
  if (entries.length === 0) return <Empty>No etcd log was read from this host.</Empty>;
  return (
    <>
      <div className="row">
        <SearchField label="Search the log" value={search} onChange={setSearch} />
      </div>
      <Log label="The end of etcd's log" log={log} maxRows={17} />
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

function InventoryValues({ lead, editable }: { lead: InventoryHost; editable: boolean }): ReactNode {
  const busy = useWizard(isBusy);
  const row = (name: string, value: ReactNode, source: Source | undefined): ReactNode => (
    <tr key={name}>
      <th scope="row">{name}</th>
      <td>{value ?? <span className="muted">Not set</span>}</td>
      <td className="mono muted">{source ? `${source.file}:${source.line}` : NONE}</td>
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
