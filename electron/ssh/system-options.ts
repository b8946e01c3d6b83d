import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KEEPALIVE } from './connection';
import { fileVersion } from './files';
import { keyType, type KnownKey } from './known-hosts';
import type { Route } from './types';

/** OpenSSH for Windows cannot share a connection, so there each shell logs in by itself, with no questions. */
export const CAN_SHARE = process.platform !== 'win32';

export function option(keyword: string, path: string): string {
  return `${keyword}="${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** ssh reads no config: it gets what was resolved and approved here, and the known keys of this one host. */
export function optionsFor(route: Route, known: KnownKey[], folder: string): string[] {
  const knownHosts = join(folder, 'known_hosts');
  writeFileSync(knownHosts, known.map(({ marker, key }) => `${marker} * ${keyType(key)} ${key}\n`).join(''));
  const keys = [...route.keyFiles, ...route.defaultKeyFiles].filter(fileVersion);
  const options = [
    ...(keys.length > 0 ? keys.map((file) => option('IdentityFile', file)) : ['IdentityFile=none']),
    ...route.certificateFiles.map((file) => option('CertificateFile', file)),
    option('IdentityAgent', route.agent ?? 'none'),
    `IdentitiesOnly=${route.identitiesOnly ? 'yes' : 'no'}`,
    `HostKeyAlias=${route.hostKeyAlias ?? route.hostname}`,
    option('UserKnownHostsFile', knownHosts),
    option('GlobalKnownHostsFile', knownHosts),
    ...['StrictHostKeyChecking=yes', 'UpdateHostKeys=no', 'CheckHostIP=no', 'EscapeChar=none'],
    `BatchMode=${CAN_SHARE ? 'no' : 'yes'}`,
    `ServerAliveInterval=${KEEPALIVE.intervalMs / 1000}`,
    `ServerAliveCountMax=${KEEPALIVE.misses}`,
    ...route.systemOptions,
  ];
  return ['-l', route.user, ...options.flatMap((text) => ['-o', text])];
}
