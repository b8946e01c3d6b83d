import { existsSync, realpathSync } from 'node:fs';
import * as z from 'zod';
import type { RecentCluster } from '../../shared/api';
import { connectOptionsSchema, type ConnectOptions, type HostEdit } from '../../shared/model';
import { withoutSecrets } from '../inventory/extra-vars';
import { SettingsFile } from './settings-file';

const KEPT = 12;
const settingsSchema = z.object({
  recentClusters: z.array(
    z.object({ id: z.string(), name: z.string(), usedAt: z.string(), connect: connectOptionsSchema }),
  ),
});

const settings = () => new SettingsFile('settings.json', settingsSchema);

export function recentClusters(): RecentCluster[] {
  return settings().read()?.recentClusters ?? [];
}

function identityOf({ inventory, host }: ConnectOptions): string | undefined {
  return inventory && existsSync(inventory) ? realpathSync(inventory) : (inventory ?? host);
}

export function isSameCluster(one: ConnectOptions, other: ConnectOptions): boolean {
  const identity = identityOf(one);
  return identity !== undefined && identity === identityOf(other);
}

function rememberedFor(options: ConnectOptions): ConnectOptions {
  return recentClusters().find(({ connect }) => isSameCluster(connect, options))?.connect ?? {};
}

function without(edits: HostEdit[] = [], others: HostEdit[] = []): HostEdit[] {
  return edits.filter(({ name }) => !others.some((other) => other.name === name));
}

/**
 * Fills in what is remembered for this cluster. `shown` are the options that the operator edited to make `given`:
 * only what they saw there can they have meant to drop.
 */
export function withRemembered(given: ConnectOptions, shown: ConnectOptions = {}): ConnectOptions {
  const { hostEdits, extraVars = [], ...rest } = rememberedFor(given);
  const unseen = Object.entries(rest).filter(([key]) => shown[key as keyof ConnectOptions] === undefined);
  const stated = Object.entries(given).filter(([, value]) => value !== undefined);
  const options: ConnectOptions = Object.fromEntries([...unseen, ...stated]);

  const edits = without(without(hostEdits, shown.hostEdits), given.hostEdits);
  if (edits.length) options.hostEdits = [...edits, ...(given.hostEdits ?? [])];
  const seen = [shown, withoutSecrets(given)].flatMap((known) => known.extraVars ?? []);
  const variables = extraVars.filter((text) => !seen.includes(text));
  // Later variables win.
  if (variables.length) options.extraVars = [...variables, ...(given.extraVars ?? [])];
  return options;
}

/** A past run's options, with the hosts as they have been edited since. */
export function withLaterEdits(past: ConnectOptions): ConnectOptions {
  const { hostEdits } = rememberedFor(past);
  return hostEdits?.length ? { ...past, hostEdits: [...without(past.hostEdits, hostEdits), ...hostEdits] } : past;
}

/** `connect` must hold no secret. Trust in new host keys is given for one occasion, so it is not remembered either. */
export function rememberCluster(name: string, { acceptNewHostKeys, ...connect }: ConnectOptions): void {
  const id = connect.inventory ?? connect.host ?? name;
  const others = recentClusters().filter((cluster) => cluster.id !== id);
  const clusters = [{ id, name, usedAt: new Date().toISOString(), connect }, ...others];
  // Hosts that were typed in exist nowhere else, so only the operator drops them.
  settings().write({
    recentClusters: clusters.filter((cluster, index) => index < KEPT || cluster.connect.hostEdits?.length),
  });
}

export function forgetCluster(id: string): void {
  settings().write({ recentClusters: recentClusters().filter((cluster) => cluster.id !== id) });
}
