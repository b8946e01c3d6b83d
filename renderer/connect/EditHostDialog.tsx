import { useState, type ReactNode } from 'react';
import { toProblem, type Problem } from '../../shared/errors';
import { hostEditSchema, type HostEdit } from '../../shared/model';
import { api } from '../api';
import { Button } from '../components/Button';
import { ProblemCallout } from '../components/Callout';
import { Dialog } from '../components/Dialog';
import { TextField } from '../components/fields';
import { attempt, closeDialog } from '../state/actions';
import { useWizard } from '../state/store';

export function EditHostDialog({ name: editing }: { name: string | null }): ReactNode {
  const { inventory, connect: options } = useWizard((state) => state.session);
  const known = inventory?.hosts.find((host) => host.name === editing);
  const [name, setName] = useState(editing ?? '');
  const [address, setAddress] = useState(known?.address ?? '');
  const [port, setPort] = useState(String(known?.port ?? ''));
  const [user, setUser] = useState(known?.user ?? '');
  const [saving, setSaving] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);

  const { data: edit, error } = hostEditSchema.safeParse({
    name: name.trim(),
    address: address.trim(),
    port: port.trim() ? Number(port) : null,
    user: user.trim() || null,
  });
  const taken = !editing && !saving && inventory?.hosts.some((host) => host.name === name.trim());
  const badPort = error?.issues.some((issue) => issue.path[0] === 'port');
  const edits = options?.hostEdits ?? [];
  const others = edits.filter((other) => other.name !== name.trim());
  const save = async (hostEdits: HostEdit[]): Promise<void> => {
    setSaving(true);
    try {
      await api.connect({ ...options, hostEdits });
      closeDialog();
      attempt(() => api.diagnose());
    } catch (failure) {
      setProblem(toProblem(failure));
      setSaving(false);
    }
  };
  const apply = (): void => void (edit && save([...others, edit]));

  return (
    <Dialog
      title={editing ? `Edit ${editing}` : 'Add a host'}
      onClose={closeDialog}
      action={{ label: editing ? 'Save and check' : 'Add and check', disabled: !edit || taken || saving, run: apply }}
    >
      <p className="muted">This applies in Requorum only. Your inventory file stays as it is.</p>
      <div className="form-grid">
        {!editing && (
          <TextField
            label="Name"
            autoFocus
            aria-invalid={taken}
            hint={taken && 'A host has this name already. Edit that one instead.'}
            value={name}
            onChange={setName}
          />
        )}
        <TextField label="Address" autoFocus={!!editing} value={address} onChange={setAddress} />
        <TextField
          label="SSH port"
          placeholder="Default"
          inputMode="numeric"
          aria-invalid={badPort}
          hint={badPort && 'A port is a number from 1 to 65535.'}
          value={port}
          onChange={setPort}
        />
        <TextField label="SSH user" placeholder="Default" value={user} onChange={setUser} />
      </div>
      {editing && others.length < edits.length && (
        <div className="row">
          <Button disabled={saving} onClick={() => void save(others)}>
            {known?.sources.name ? "Use the inventory's values" : 'Forget what was entered'}
          </Button>
        </div>
      )}
      {problem && <ProblemCallout problem={problem} />}
    </Dialog>
  );
}
