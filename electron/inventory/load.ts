import { resolve } from 'node:path';
import { RequorumError } from '../../shared/errors';
import type { Ask, ConnectOptions, HostEdit, HostFacts, Inventory, InventoryHost } from '../../shared/model';
import type { SshTarget } from '../ssh/types';
import { readAnsibleConfig } from './ansible-config';
import { certificateNames, clusterName } from './cluster';
import { Discovery, isUsable } from './discover';
import { parseExtraVars } from './extra-vars';
import { Graph } from './graph';
import { HostList } from './host-list';
import { cleanEdit } from './hosts';
import { addDynamicGroups } from './kubespray';
import { SETTINGS } from './settings';
import { baseFolder, inventoryFiles, readGraph } from './sources';
import { TargetResolver } from './targets';
import { VariableStore } from './variables';
import { Vault } from './vault';

export interface LoadedInventory {
  /** Its hosts are sorted by name, and are updated in place by `targetOf` and `discover`. */
  inventory: Inventory;
  /** May ask the operator. Rejects with UnreachableError if a value that the login needs cannot be had. */
  targetOf(host: string): Promise<SshTarget>;
  /** Every password that was read so far, to be kept out of logs. */
  secrets(): string[];
  /** A declined vault password is not asked for again until this is called. */
  askAgain(): void;
  /**
   * Without an inventory file, adds the hosts that these facts point to, and returns them for the next survey.
   * A host that turns out to have another name returns under that name, and its old one leaves `inventory.hosts`.
   */
  discover(hosts: HostFacts[]): InventoryHost[];
  /** Adds a host that another one named. False if it is none that may be connected to. */
  add(host: HostEdit): boolean;
  forget(name: string): void;
}

/** `[USER@]ADDRESS[:PORT]`, with an IPv6 address in brackets if a port follows. */
function firstHost(text: string): HostEdit {
  const [, user = null, place = ''] = /^(?:(.*)@)?(.*)$/s.exec(text.trim()) ?? [];
  const [, before = '', digits = ''] = /^(\[.*\]|[^:]*):(\d+)$/.exec(place) ?? [];
  const port = Number(SETTINGS.port.clean(digits)) || null;
  const address = port ? before : place;
  return { name: address.replace(/^\[|\]$/g, ''), address, port, user };
}

/** Reads files on this machine, and contacts nothing. `vaultPasswords` are tried first, and new ones join them. */
export async function loadInventory(
  options: ConnectOptions,
  ask: Ask,
  vaultPasswords: string[] = [],
): Promise<LoadedInventory> {
  const path = options.inventory ? resolve(options.inventory) : null;
  const first = !path && options.host ? cleanEdit(firstHost(options.host)) : null;
  const edits = [...(first ? [first] : []), ...(options.hostEdits ?? []).map(cleanEdit)];
  if (!path && edits.length === 0) {
    throw new RequorumError('input', 'No hosts were given.', 'Give an inventory with -i, or one node with --host.');
  }

  const folder = path && baseFolder(path);
  const config = folder ? readAnsibleConfig(folder) : {};
  const vault = new Vault(ask, vaultPasswords);
  const passwordFile = options.vaultPasswordFile && resolve(options.vaultPasswordFile);
  if (passwordFile) await vault.readPasswordFile(passwordFile);
  else if (config.vaultPasswordFile) await vault.tryPasswordFile(config.vaultPasswordFile);
  const graph = path ? await readGraph(path, inventoryFiles(path, config, passwordFile), vault, ask) : new Graph();
  addDynamicGroups(graph);
  const store = new VariableStore(graph, vault, folder, parseExtraVars(options.extraVars ?? []));
  const hostList = new HostList(store, edits);
  const discovery = first && new Discovery(hostList, first);
  const targets = new TargetResolver(hostList, options, config, ask);

  const controlPlane = hostList.hosts.filter(({ roles }) => roles.includes('control-plane'));
  const readFrom = controlPlane.length > 0 ? controlPlane : hostList.hosts.slice(0, 1);
  const names = certificateNames(
    store,
    readFrom.flatMap(({ name }) => hostList.get(name)?.host ?? []),
  );
  const name = folder ? clusterName(folder, names) : (edits[0]?.name ?? '');
  return {
    inventory: { path, name, hosts: hostList.hosts, certificateNames: names },
    targetOf: (host) => targets.of(host),
    secrets: () => [...vault.passwords, ...targets.secrets],
    askAgain: () => vault.askAgain(),
    discover: (hosts) => discovery?.discover(hosts) ?? [],
    add(host) {
      try {
        return isUsable(host.name) && isUsable(host.address) && Boolean(hostList.put(cleanEdit(host)));
      } catch {
        return false;
      }
    },
    forget: (host) => hostList.remove(host),
  };
}
