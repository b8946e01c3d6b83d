/** Typed answers count once they are sent, so that no plan is made from half a path. */
import { useState, type ReactNode } from 'react';
import { formatPlace, type Place } from '../../shared/model';
import { Button } from '../components/Button';
import { Badge } from '../components/Status';
import { LinesField, linesOf, SelectField, TextField } from '../components/fields';
import { PathField } from '../shell/PathField';
import { choose } from '../state/planning';
import { useWizard } from '../state/store';

const MACHINES_LISTED = 200;

interface FormProps {
  action: string;
  /** The answer in force. It takes the form's place until it is withdrawn. */
  current: string | undefined;
  valid: boolean;
  onSend: () => void;
  onWithdraw: () => void;
  children: ReactNode;
}

function AnswerForm({ action, current, valid, onSend, onWithdraw, children }: FormProps): ReactNode {
  const button = current === undefined ? action : 'Change';
  return (
    <form
      className="answer-form row wrap"
      onSubmit={(event) => {
        event.preventDefault();
        if (current === undefined) onSend();
        else onWithdraw();
      }}
    >
      {current === undefined ? (
        children
      ) : (
        <p className="grow">
          <Badge tone="accent">Chosen</Badge> <code>{current}</code>
        </p>
      )}
      <Button type="submit" disabled={current === undefined && !valid}>
        {button}
      </Button>
    </form>
  );
}

interface PlaceProps {
  what: 'snapshot' | 'kubeconfig';
  place: Place | undefined;
  onChange: (place: Place | undefined) => void;
}

/** A path is never asked for without the machine that it is on. */
export function PlaceForm({ what, place, onChange }: PlaceProps): ReactNode {
  const hosts = useWizard((state) => state.session.assessment?.hosts) ?? [];
  const [machine, setMachine] = useState(place?.host ?? '');
  const [path, setPath] = useState(place?.path ?? '');
  const reachable = hosts.filter(({ failure }) => !failure).sort((a, b) => b.etcd.length - a.etcd.length);
  const field = { value: path, onChange: setPath };
  return (
    <AnswerForm
      action={`Use this ${what}`}
      current={place && formatPlace(place)}
      valid={path.trim() !== ''}
      onSend={() => onChange({ host: machine || null, path: path.trim() })}
      onWithdraw={() => onChange(undefined)}
    >
      <SelectField label={`The ${what} is on`} value={machine} onChange={setMachine}>
        <option value="">This machine</option>
        {reachable.slice(0, MACHINES_LISTED).map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </SelectField>
      {machine ? (
        <TextField label={`Path on ${machine}`} {...field} />
      ) : (
        <PathField label="Path on this machine" {...field} />
      )}
    </AnswerForm>
  );
}

interface WordProps {
  label: string;
  action: string;
  suggestion?: string;
  value: string | undefined;
  onChange: (value: string | undefined) => void;
}

export function WordForm({ label, action, suggestion = '', value, onChange }: WordProps): ReactNode {
  const [text, setText] = useState(value ?? suggestion);
  return (
    <AnswerForm
      action={action}
      current={value}
      valid={text.trim() !== ''}
      onSend={() => onChange(text.trim())}
      onWithdraw={() => onChange(undefined)}
    >
      <TextField label={label} value={text} onChange={setText} />
    </AnswerForm>
  );
}

export function Endpoint({ recommended, endpoint }: { recommended?: string; endpoint: string | undefined }): ReactNode {
  return (
    <WordForm
      label="Control-plane endpoint"
      action="Use this endpoint"
      suggestion={recommended}
      value={endpoint}
      onChange={(address) => choose({ endpoint: address })}
    />
  );
}

export function CertificateNames(props: { recommended: string[]; names: string[] | undefined }): ReactNode {
  const [text, setText] = useState((props.names ?? props.recommended).join('\n'));
  return (
    <AnswerForm
      action="Use these names"
      current={props.names && (props.names.join(', ') || 'No extra names')}
      valid
      onSend={() => choose({ certSans: linesOf(text) })}
      onWithdraw={() => choose({ certSans: undefined })}
    >
      <LinesField
        label="Names, one on each line"
        rows={Math.min(8, props.recommended.length + 1)}
        value={text}
        onChange={setText}
      />
    </AnswerForm>
  );
}
