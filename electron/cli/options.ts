import type { Command } from 'commander';
import { RequorumError } from '../../shared/errors';
import { parsePlace, type Choices, type ConnectOptions } from '../../shared/model';
import { absolutePath, withAbsolutePaths } from '../home';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export interface ConnectFlags extends Omit<ConnectOptions, 'askSudoPassword' | 'hostEdits'> {
  askBecomePass?: boolean;
}

export function addConnectOptions(command: Command): Command {
  return command
    .optionsGroup('Connection:')
    .option('-i, --inventory <path>', 'a Kubespray inventory: a file or a folder')
    .option('--host <address>', 'one reachable node, where there is no inventory')
    .option('-u, --user <user>', 'the SSH user')
    .option('--private-key <file>', 'the SSH key')
    .option('-K, --ask-become-pass', 'ask for the sudo password')
    .option('-e, --extra-vars <key=value>', 'an inventory variable; repeatable', collect)
    .option('--vault-password-file <file>', 'the Ansible Vault password')
    .option('--ssh-config <file>', 'in place of ~/.ssh/config')
    .option('--known-hosts <file>', 'in place of ~/.ssh/known_hosts')
    .option('--accept-new-host-keys', 'trust hosts that were never seen; a changed key is still refused')
    .optionsGroup('Options:');
}

/** Holds only what was given, so that it can be laid over what a run remembers. */
export function toConnectOptions(flags: ConnectFlags): ConnectOptions {
  const { inventory, host, user, privateKey, vaultPasswordFile, sshConfig, knownHosts, acceptNewHostKeys } = flags;
  if (inventory && host) throw new RequorumError('input', 'Both -i and --host were given.', 'Give one of them.');
  const options: ConnectOptions = {
    inventory,
    host,
    user,
    privateKey,
    vaultPasswordFile,
    sshConfig,
    knownHosts,
    acceptNewHostKeys,
    askSudoPassword: flags.askBecomePass,
    extraVars: flags.extraVars,
  };
  return Object.fromEntries(Object.entries(withAbsolutePaths(options)).filter(([, value]) => value !== undefined));
}

export interface ChoiceFlags extends Pick<
  Choices,
  'add' | 'retire' | 'confirmOff' | 'keep' | 'acceptDataLoss' | 'endpoint' | 'context'
> {
  replace?: string[];
  remove?: string[];
  snapshot?: string;
  kubeconfig?: string;
  certSan?: string[];
}

export function addChoiceOptions(command: Command): Command {
  return command
    .optionsGroup('Choices:')
    .option('--replace <old=new>', 'OLD is gone for good and NEW takes its place; X=X means reinstalled', collect)
    .option('--remove <host>', 'gone for good, with no replacement; repeatable', collect)
    .option('--add <host>', 'one more member and control plane; repeatable', collect)
    .option('--retire <host>', 'a live member leaves in good order; with --add, a swap; repeatable', collect)
    .option('--confirm-off', 'the gone hosts are powered off or isolated')
    .option('--keep <host>', 'whose data wins, where members disagree')
    .option('--snapshot <place>', 'restore this snapshot: local:PATH or HOST:PATH')
    .option('--accept-data-loss', 'go on although data that exists will be dropped')
    .option('--endpoint <address>', 'the new control-plane endpoint, if the old one is gone')
    .option('--kubeconfig <place>', "in place of a control-plane host's admin kubeconfig")
    .option('--context <name>', 'the context in that kubeconfig')
    .option(
      '--cert-san <name>',
      "the API server's extra names, in place of a list that is invalid; repeatable",
      collect,
    )
    .optionsGroup('Options:');
}

function placeOf(text: string | undefined): Choices['snapshot'] {
  if (text === undefined) return undefined;
  const place = parsePlace(text);
  return place.host === null ? { ...place, path: absolutePath(place.path) } : place;
}

export function toChoices(flags: ChoiceFlags): Choices {
  const replaced = (flags.replace ?? []).map((pair) => {
    const [, host, replacement] = /^([^=]+)=([^=]+)$/.exec(pair) ?? [];
    if (host && replacement) return { host: host.trim(), replacement: replacement.trim() };
    throw new RequorumError('input', `--replace ${pair} does not name two hosts.`, 'Write --replace OLD=NEW.');
  });
  const { add, retire, confirmOff, keep, acceptDataLoss, endpoint, context } = flags;
  return {
    gone: [...replaced, ...(flags.remove ?? []).map((host) => ({ host, replacement: null }))],
    add,
    retire,
    confirmOff,
    keep,
    acceptDataLoss,
    endpoint,
    context,
    snapshot: placeOf(flags.snapshot),
    kubeconfig: placeOf(flags.kubeconfig),
    certSans: flags.certSan,
  };
}
