import { setTimeout as sleep } from 'node:timers/promises';
import { assess } from '../../shared/diagnosis/assess';
import type { Assessment, HostFacts } from '../../shared/model';
import { etcdOn, etcdsIn, membersIn, votersAmong } from '../../shared/queries/etcd';
import type { Fleet } from '../ssh/types';
import { withDataWithoutService } from './data-dirs';
import { surveyHost, type Watch } from './host';

/** Reads hosts side by side. Each is reported as it answers, so a dead one holds nothing up. */
export function surveyHosts(fleet: Fleet, names: readonly string[], watch: Watch): Promise<HostFacts[]> {
  return Promise.all(
    names.map(async (name) => {
      const facts = await surveyHost(fleet, name, watch);
      watch.onHost(facts);
      return facts;
    }),
  );
}

/** The assessment, with these hosts read again. */
export async function refresh(fleet: Fleet, seen: Assessment, names: string[], watch: Watch): Promise<Assessment> {
  const fresh = new Map((await surveyHosts(fleet, [...new Set(names)], watch)).map((facts) => [facts.name, facts]));
  const hosts = seen.hosts.map((facts) => fresh.get(facts.name) ?? facts);
  return withDataWithoutService(fleet, assess(seen.inventory, hosts), names);
}

/** A majority that has just lost its leader needs up to two election timeouts. That must not pass for a fault. */
export async function awaitElection(fleet: Fleet, first: Assessment, watch: Watch): Promise<Assessment> {
  const timeouts = etcdsIn(first).map((etcd) => Number(etcd.settings['election-timeout'] ?? 1000));
  const deadline = Date.now() + 2 * Math.max(0, ...timeouts) + 2000;
  let seen = first;
  while (Date.now() < deadline) {
    const electing = seen.clusters.flatMap((cluster) => {
      // Beside another side, no wait would show it serving.
      const running = membersIn(cluster, 'running').filter(
        ({ host }) => !etcdOn(seen, cluster.key, host)?.quorumProved,
      );
      const up = votersAmong(membersIn(cluster, 'running', 'serving', 'alive-to-peers'));
      const hasCause = cluster.brokenLinks.length > 0 || up.length < cluster.votersNeeded;
      return hasCause ? [] : running.flatMap(({ host }) => host ?? []);
    });
    if (electing.length === 0) break;
    await sleep(200);
    seen = await refresh(fleet, seen, electing, watch);
  }
  return seen;
}
