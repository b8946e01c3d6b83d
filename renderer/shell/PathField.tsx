import type { ReactNode } from 'react';
import { Button } from '../components/Button';
import { TextField } from '../components/fields';
import { attempt, pickPath } from '../state/actions';

interface Props {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (path: string) => void;
}

/** A file on the machine that Requorum runs on. */
export function PathField(props: Props): ReactNode {
  const browse = async (): Promise<void> => {
    const path = await pickPath(props.label);
    if (path) props.onChange(path);
  };
  return (
    <TextField
      {...props}
      beside={
        <Button aria-label={`Browse: ${props.label}`} onClick={() => attempt(browse)}>
          Browse
        </Button>
      }
    />
  );
}
