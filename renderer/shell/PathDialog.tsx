import { CornerLeftUp, File, Folder } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api';
import { Dialog } from '../components/Dialog';
import { WhenLoaded } from '../components/Loading';
import { VirtualList } from '../components/VirtualList';
import { TextField } from '../components/fields';
import { useLoaded } from '../components/useLoaded';
import type { PathRequest } from '../state/store';

/** A browser's own file dialog would show the wrong machine when Requorum runs on a jump host. */
export function PathDialog({ request: { title, folder, resolve } }: { request: PathRequest }): ReactNode {
  const [place, setPlace] = useState('');
  const [typed, setTyped] = useState('');
  const listing = useLoaded(() => api.listFolder(place), place);
  const enter = (path: string): void => {
    setPlace(path);
    setTyped(path);
  };
  return (
    <Dialog
      title={title}
      onClose={() => resolve(null)}
      action={{ label: 'Open', disabled: typed.trim() === '', run: () => resolve(typed.trim()) }}
    >
      <TextField label="Path" hint="On the machine where Requorum runs." autoFocus value={typed} onChange={setTyped} />
      <WhenLoaded loaded={listing}>
        {({ path, parent, entries }) => (
          <>
            <p className="mono muted">{path}</p>
            <VirtualList
              key={path}
              label="Files"
              className="card rows files"
              rowHeight={34}
              items={[
                ...(parent === null ? [] : [{ name: 'Parent folder', path: parent, isFolder: true }]),
                ...entries.filter((entry) => entry.isFolder || !folder),
              ]}
            >
              {(entry) => (
                <button
                  type="button"
                  className="list-row"
                  onClick={() => (entry.isFolder ? enter(entry.path) : resolve(entry.path))}
                >
                  {entry.path === parent ? <CornerLeftUp /> : entry.isFolder ? <Folder /> : <File />}
                  <span className="clip">{entry.name}</span>
                </button>
              )}
            </VirtualList>
          </>
        )}
      </WhenLoaded>
    </Dialog>
  );
}
