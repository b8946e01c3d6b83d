import * as z from 'zod';
import type { RecentCluster } from '../../shared/api';
import { connectOptionsSchema, type ConnectOptions } from '../../shared/model/connection';
import { Stored } from './stored';

const KEPT = 12;
const settingsSchema = z.object({
  recentClusters: z.array(
    z.object({ id: z.string(), name: z.string(), usedAt: z.string(), connect: connectOptionsSchema }),
  ),
});

const settings = () => new Stored('settings.json', settingsSchema);

export function recentClusters(): RecentCluster[] {
  return settings().read()?.recentClusters ?? [];
}

/** `connect` must hold no secret. Trust in new host keys is given for one occasion, so it is not remembered either. */
export function rememberCluster(name: string, { acceptNewHostKeys, ...connect }: ConnectOptions): void {
  const id = connect.inventory ?? connect.host ?? name;
  const others = recentClusters().filter((cluster) => cluster.id !== id);
  settings().write({
    recentClusters: [{ id, name, usedAt: new Date().toISOString(), connect }, ...others].slice(0, KEPT),
  });
}

export function forgetCluster(id: string): void {
  settings().write({ recentClusters: recentClusters().filter((cluster) => cluster.id !== id) });
}
