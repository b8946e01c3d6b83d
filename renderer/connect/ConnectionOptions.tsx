import { useState, type ReactNode } from 'react';
import type { ConnectOptions } from '../../shared/model';
import { Dialog } from '../components/Dialog';
import { Disclosure } from '../components/Disclosure';
import { Checkbox, LinesField, linesOf, TextField } from '../components/fields';
import { PathField } from '../shell/PathField';
import { closeDialog, connect, reconnect } from '../state/actions';
import { useWizard } from '../state/store';

const files = [
  { key: 'privateKey', label: 'Private key', placeholder: 'Your agent and usual keys' },
  { key: 'sshConfig', label: 'SSH configuration', placeholder: '~/.ssh/config' },
  { key: 'knownHosts', label: 'Known hosts', placeholder: '~/.ssh/known_hosts' },
  { key: 'vaultPasswordFile', label: 'Vault password file', placeholder: 'Asked for if needed' },
] as const;

export function describeOptions(options: ConnectOptions): string {
  const set = [
    options.user && `user ${options.user}`,
    ...files.map(({ key, label }) => options[key] && label),
    options.extraVars && 'extra variables',
    options.askSudoPassword && 'sudo password',
    options.acceptNewHostKeys && 'new host keys trusted',
  ];
  return set.filter(Boolean).join(' · ') || 'As ssh and Ansible would connect';
}

interface Props {
  options: ConnectOptions;
  onChange: (options: ConnectOptions) => void;
}

export function ConnectionFields({ options, onChange }: Props): ReactNode {
  const [variables, setVariables] = useState(options.extraVars?.join('\n') ?? '');
  const set = (change: ConnectOptions): void => onChange({ ...options, ...change });
  return (
    <>
      <div className="form-grid">
        <TextField
          label="SSH user"
          placeholder="From the inventory or SSH config"
          value={options.user ?? ''}
          onChange={(user) => set({ user: user.trim() || undefined })}
        />
        {files.map(({ key, ...field }) => (
          <PathField
            key={key}
            {...field}
            value={options[key] ?? ''}
            onChange={(path) => set({ [key]: path || undefined })}
          />
        ))}
        <LinesField
          label="Extra variables"
          hint="KEY=VALUE or @FILE on each line, as with -e."
          rows={1}
          value={variables}
          onChange={(text) => {
            setVariables(text);
            set({ extraVars: text.trim() ? linesOf(text) : undefined });
          }}
        />
      </div>
      <Checkbox checked={!!options.askSudoPassword} onChange={(askSudoPassword) => set({ askSudoPassword })}>
        Ask for the sudo password before connecting
      </Checkbox>
      <Checkbox checked={!!options.acceptNewHostKeys} onChange={(acceptNewHostKeys) => set({ acceptNewHostKeys })}>
        Trust new hosts without showing their keys. A changed key is still refused.
      </Checkbox>
    </>
  );
}

export function ConnectionDialog(): ReactNode {
  const [options, setOptions] = useState(() => useWizard.getState().session.connect ?? {});
  return (
    <Dialog
      title="Connection options"
      wide
      onClose={closeDialog}
      action={{ label: 'Connect again', run: () => reconnect(options) }}
    >
      <ConnectionFields options={options} onChange={setOptions} />
    </Dialog>
  );
}

export function OneNodeDialog(props: { options: ConnectOptions }): ReactNode {
  const [options, setOptions] = useState(props.options);
  const [address, setAddress] = useState('');
  const host = address.trim();
  return (
    <Dialog
      title="Connect to one node"
      wide
      onClose={closeDialog}
      action={{ label: 'Connect', disabled: host === '', run: () => connect({ ...options, host }) }}
    >
      <TextField
        label="Address"
        hint="Any etcd or control-plane node that still answers: a name, an IP address or an SSH alias."
        autoFocus
        value={address}
        onChange={setAddress}
      />
      <Disclosure className="bare" summary="Connection options">
        <ConnectionFields options={options} onChange={setOptions} />
      </Disclosure>
    </Dialog>
  );
}
