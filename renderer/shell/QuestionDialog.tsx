import { useState, type ReactNode } from 'react';
import type { Question } from '../../shared/model';
import { agree } from '../../shared/words';
import { api } from '../api';
import { Code } from '../components/Code';
import { Dialog } from '../components/Dialog';
import { VirtualList } from '../components/VirtualList';
import { TextField } from '../components/fields';
import { attempt } from '../state/actions';

export function QuestionDialog({ question }: { question: Question & { id: number } }): ReactNode {
  const [text, setText] = useState('');
  const answer = (value: string | null): void => attempt(() => api.answer(question.id, value));
  const dialog = { title: question.title, onClose: () => answer(null) };
  const detail = question.detail && <p className="lines">{question.detail}</p>;

  switch (question.kind) {
    case 'secret':
    case 'text': {
      const secret = question.kind === 'secret';
      return (
        <Dialog {...dialog} action={{ label: 'Continue', run: () => answer(text) }}>
          {detail}
          <TextField
            label={<span className="spoken">{question.title}</span>}
            hint={secret && 'It stays in memory and is never saved.'}
            type={secret ? 'password' : 'text'}
            autoFocus
            value={text}
            onChange={setText}
          />
        </Dialog>
      );
    }
    case 'confirm':
      return (
        <Dialog {...dialog} action={{ label: 'Allow', cancel: 'Do not allow', run: () => answer('yes') }}>
          {detail}
          {question.code && <Code lines={[question.code]} />}
        </Dialog>
      );
    case 'host-keys': {
      const label = `Trust ${agree(question.keys, 'this key', 'these keys')}`;
      return (
        <Dialog {...dialog} action={{ label, cancel: 'Do not trust', run: () => answer('yes') }}>
          {detail}
          <VirtualList label="Host keys" className="card rows" items={question.keys} rowHeight={56} maxRows={6}>
            {(key) => (
              <div className="list-row">
                <div>
                  <p className="clip">
                    <strong>{key.host}</strong>{' '}
                    <span className="muted small">
                      {key.address} · {key.type}
                    </span>
                  </p>
                  <p className="mono clip">{key.fingerprint}</p>
                </div>
              </div>
            )}
          </VirtualList>
        </Dialog>
      );
    }
  }
}
