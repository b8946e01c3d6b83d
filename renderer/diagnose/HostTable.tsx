import { Plus, Settings2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { matchesHost, rolesOf, type ClusterView } from '../cluster/cluster-view';
import { Button } from '../components/Button';
import { Status } from '../components/Status';
import { VirtualList } from '../components/VirtualList';
import { SearchField } from '../components/fields';
import { Empty } from '../components/layout';
import { openDialog } from '../state/actions';
import { isBusy, useWizard } from '../state/store';

export function HostTable({ hosts }: Pick<ClusterView, 'hosts'>): ReactNode {
  const [search, setSearch] = useState('');
  const busy = useWizard(isBusy);
  const found = [...hosts.values()].filter((host) => matchesHost(host, search));
  return (
    <>
      <div className="row wrap">
        <SearchField label="Search hosts" value={search} onChange={setSearch} />
        <Button icon={Plus} disabled={busy} onClick={() => openDialog({ kind: 'edit-host', name: null })}>
          Add a host
        </Button>
        <Button icon={Settings2} disabled={busy} onClick={() => openDialog({ kind: 'connection' })}>
          Connection
        </Button>
      </div>
      {found.length === 0 ? (
        <Empty>No host matches.</Empty>
      ) : (
        <VirtualList label="Hosts" className="card rows" items={found} rowHeight={42} maxRows={10}>
          {({ lead, facts, indicator }) => (
            <button
              type="button"
              className="list-row host-row"
              onClick={() => openDialog({ kind: 'host', name: lead.name })}
            >
              <strong className="clip">{lead.name}</strong> <span className="mono muted clip">{lead.address}</span>{' '}
              <span className="muted small clip">{facts?.failure?.message ?? rolesOf(lead)}</span>{' '}
              <Status indicator={indicator} />
            </button>
          )}
        </VirtualList>
      )}
    </>
  );
}
