import { useState, type ReactNode } from 'react';
import type { RunState } from '../../shared/journal/fold';
import { clock } from '../../shared/report/wording';
import { api } from '../api';
import { Button } from '../components/Button';
import { TextField } from '../components/fields';
import { Empty } from '../components/layout';
import { attempt } from '../state/actions';

export function Notes({ run: { notes }, live }: { run: RunState; live: boolean }): ReactNode {
  const [text, setText] = useState('');
  const add = async (): Promise<void> => {
    await api.command({ kind: 'note', text });
    setText('');
  };
  return (
    <>
      {/* A note that was being typed when the run ended stays on screen. */}
      {(live || text) && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            attempt(add);
          }}
        >
          <TextField
            label="A note for the report"
            value={text}
            onChange={setText}
            beside={
              <Button type="submit" disabled={!text.trim()}>
                Add note
              </Button>
            }
          />
        </form>
      )}
      {notes.length === 0 ? (
        <Empty>No notes. They can be added while a run is under way.</Empty>
      ) : (
        <ul className="card divided scroller" aria-label="Notes" tabIndex={0}>
          {notes.map((note, index) => (
            <li key={index} className="note">
              <time className="mono muted fixed" dateTime={note.at}>
                {clock(note.at)} UTC
              </time>
              <p className="lines">{note.text}</p>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
