import type { ReactNode } from 'react';
import { formatPlace, type DataSource } from '../../shared/model';
import { figure, NONE, position } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Badge } from '../components/Status';
import { Table } from '../components/layout';
import { Age } from '../components/time';

/** Survivors, freshest first, and then backups, in one table so that they can be compared. */
export function Sources({ sources }: { sources: DataSource[] }): ReactNode {
  return (
    <Table label="Survivors and backups" head={['Copy', 'Holds', 'Revision', 'Last written']}>
      {sources.map(({ kind, place, lastEntry, revision, keyCount, modifiedAt, chosen }, index) => (
        <tr key={index} data-chosen={chosen || undefined}>
          <th scope="row">
            <p className="row">
              {kind === 'backup' ? 'Backup' : `Survivor ${place.host ?? ''}`}
              {chosen && <Badge tone="accent">Chosen</Badge>}
            </p>
            <code className="muted">{formatPlace(place)}</code>
          </th>
          <td className="figure">{keyCount === null ? position(lastEntry) : countOf(keyCount, 'key')}</td>
          <td className="figure">{figure(revision)}</td>
          <td>{modifiedAt ? <Age of={modifiedAt} /> : NONE}</td>
        </tr>
      ))}
    </Table>
  );
}
