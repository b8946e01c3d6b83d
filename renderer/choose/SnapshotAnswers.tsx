import type { ReactNode } from 'react';
import { formatPlace, type DataSource, type Place } from '../../shared/model';
import { figure } from '../../shared/report/wording';
import { countOf } from '../../shared/words';
import { Option } from '../components/fields';
import { Age } from '../components/time';
import { choose } from '../state/planning';
import { PlaceForm } from './typed-answers';

/** One of the copies that were found on the hosts, or a file of the operator's own. */
export function SnapshotAnswers({ found, snapshot }: { found: DataSource[]; snapshot: Place | undefined }): ReactNode {
  const isAnswer = ({ place }: DataSource): boolean => place.host === snapshot?.host && place.path === snapshot.path;
  return (
    <>
      {found.length > 0 && (
        <div className="options">
          {found.map((source) => (
            <Option
              key={formatPlace(source.place)}
              group="snapshot"
              title={<code>{formatPlace(source.place)}</code>}
              detail={<Contents source={source} />}
              recommended={source.chosen && !snapshot}
              checked={isAnswer(source)}
              onChange={() => choose({ snapshot: source.place })}
            />
          ))}
        </div>
      )}
      <PlaceForm
        what="snapshot"
        place={found.some(isAnswer) ? undefined : snapshot}
        onChange={(place) => choose({ snapshot: place })}
      />
    </>
  );
}

function Contents({ source: { kind, modifiedAt, revision, keyCount } }: { source: DataSource }): ReactNode {
  return (
    <>
      {kind === 'backup' ? 'Backup' : "A survivor's database"}
      {modifiedAt && (
        <>
          {' '}
          · written <Age of={modifiedAt} />
        </>
      )}
      {revision !== null && ` · revision ${figure(revision)}`}
      {keyCount !== null && ` · ${countOf(keyCount, 'key')}`}
    </>
  );
}
