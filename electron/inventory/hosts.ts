import { BlockList, isIP } from 'node:net';
import { RequorumError } from '../../shared/errors';
import type { HostEdit, HostValue, InventoryHost } from '../../shared/model';
import { placeOf } from './entries';
import type { Host } from './graph';
import { isBrokenGroup, rolesOf } from './kubespray';
import { isHostName } from './parse/patterns';
import { readSetting, SETTINGS, type Reading } from './settings';
import type { VariableStore } from './variables';

const thisMachine = new BlockList();
thisMachine.addSubnet('127.0.0.0', 8);
thisMachine.addAddress('0.0.0.0');
thisMachine.addSubnet('::', 127, 'ipv6');

export function meansThisMachine(address: string): boolean {
  const family = isIP(address);
  return family
    ? thisMachine.check(address, family === 6 ? 'ipv6' : 'ipv4')
    : /(^|[.-])localhost|^ip6-loopback$/i.test(address);
}

/** With `ansible_connection=local`, Ansible ran on the node itself. Here, only an address of its own can stand for it. */
export function readAddress(store: VariableStore, host: Host): Reading {
  const address = readSetting(store, host, 'address');
  const connection = readSetting(store, host, 'connection');
  if (!connection.problem && !/(^|\.)local$/i.test(connection.text ?? '')) return address;
  const candidates = [address, readSetting(store, host, 'accessAddress'), readSetting(store, host, 'bindAddress')];
  const real = candidates.find(({ text }) => text && !meansThisMachine(text));
  if (real || address.problem) return real ?? address;
  const problem =
    connection.problem ??
    `${placeOf(connection.source)}: ${host.name} has ansible_connection=local and no address of its own.`;
  return { ...address, text: null, source: connection.source, problem, local: true };
}

export function describeHost(store: VariableStore, host: Host): InventoryHost {
  const { groups } = store.stackOf(host);
  const sources: InventoryHost['sources'] = host.source ? { name: host.source } : {};
  const unresolved: InventoryHost['unresolved'] = {};
  function read(name: HostValue): string | null {
    const { text, source, problem } = name === 'address' ? readAddress(store, host) : readSetting(store, host, name);
    if (source) sources[name] = source;
    if (problem) unresolved[name] = problem;
    return text;
  }
  return {
    name: host.name,
    address: read('address') ?? host.name,
    port: Number(read('port')) || null,
    user: read('user'),
    roles: rolesOf(host.name, groups),
    memberName: read('memberName'),
    bindAddress: read('bindAddress'),
    accessAddress: read('accessAddress'),
    markedBroken: groups.some(isBrokenGroup),
    sources,
    unresolved,
  };
}

/** Checks what the operator typed, and returns it in its clean form. */
export function cleanEdit(edit: HostEdit): HostEdit {
  function checked(text: string, label: string, clean: (text: string) => string | null): string {
    const value = clean(text);
    if (value === null) throw new RequorumError('input', `"${text}" is not a valid ${label}.`, 'Correct it.');
    return value;
  }
  return {
    address: checked(edit.address, SETTINGS.address.label, SETTINGS.address.clean),
    name: checked(edit.name.trim(), 'host name', (name) => (isHostName(name) ? name : null)),
    port: edit.port,
    user: edit.user ? checked(edit.user, SETTINGS.user.label, SETTINGS.user.clean) : null,
  };
}

/** An edit's empty port or user leaves the inventory's in force. */
export function applyEdit(host: InventoryHost, edit: HostEdit | undefined): InventoryHost {
  for (const name of ['address', 'port', 'user'] as const) {
    if (!edit?.[name] || (edit[name] === host[name] && !host.unresolved[name])) continue;
    Object.assign(host, { [name]: edit[name] });
    delete host.sources[name];
    delete host.unresolved[name];
  }
  return host;
}
