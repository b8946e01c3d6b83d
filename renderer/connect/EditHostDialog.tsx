import { useState, type ReactNode } from 'react';
import { hostEditSchema } from '../../shared/model/connection';
import { Dialog } from '../components/Dialog';
import { TextField } from '../components/fields';
import { closeDialog, reconnect } from '../state/actions';
import { useWizard } from '../state/store';

export function EditHostDialog({ name: editing }: { name: string | null }): ReactNode {
  const { inventory, connect: options } = useWizard((state) => state.session);
  const known = inventory?.hosts.find((host) => host.name === editing);
  const [name, setName] = useState(editing ?? '');
  const [address, setAddress] = useState(known?.address ?? '');
  const [port, setPort] = useState(String(known?.port ?? ''));
  const [user, setUser] = useState(known?.user ?? '');

  const { data: edit, error } = hostEditSchema.safeParse({
    name: name.trim(),
    address: address.trim(),
    port: port.trim() ? Number(port) : null,
    user: user.trim() || null,
  });
  const taken = !editing && inventory?.hosts.some((host) => host.name === name.trim());
  const badPort = error?.issues.some((issue) => issue.path[0] === 'port');
  const apply = (): void => {
    const others = options?.hostEdits?.filter((other) => other.name !== edit?.name) ?? [];
    if (edit) reconnect({ ...options, hostEdits: [...others, edit] });
  };

  return (
    <Dialog
      title={editing ? `Edit ${editing}` : 'Add a host'}
      onClose={closeDialog}
      action={{ label: editing ? 'Save and check' : 'Add and check', disabled: !edit || taken, run: apply }}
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
    </Dialog>
  );
}
