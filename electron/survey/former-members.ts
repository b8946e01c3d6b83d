import { instanceOf, type HostFacts } from '../../shared/model';
import { etcdsIn } from '../../shared/queries/etcd';
import { recordIn } from '../../shared/queries/record';
import { probePeers } from '../etcd/peers';
import type { LoadedInventory } from '../inventory/load';
import type { Fleet } from '../ssh/types';
import type { Watch } from './host';
import { surveyHosts } from './survey';

/** After that, the address is more likely to be another machine's. */
const SOUGHT_FOR_MS = 90 * 86_400_000;
/** Most of them are off for good, and every diagnosis waits this long for them. */
const CONNECT_SECONDS = 0.3;

/**
 * The members that runs took out, that the inventory no longer lists, and that are back with an etcd that could start.
 * They join the inventory's hosts.
 */
export async function surveyReturned(
  fleet: Fleet,
  loaded: LoadedInventory,
  hosts: HostFacts[],
  watch: Watch,
): Promise<HostFacts[]> {
  const record = recordIn({ inventory: loaded.inventory, hosts });
  const [witness] = etcdsIn({ hosts });
  if (!record || !witness || Date.now() - Date.parse(record.at) > SOUGHT_FOR_MS) return [];
  const isKnown = (name: string, address: string): boolean =>
    loaded.inventory.hosts.some((host) => host.name === name || host.address === address);
  const leads = record.intent.hosts.flatMap((host) => {
    const url = record.intent.former.find((former) => former.host === host.name)?.peerUrls[0];
    return url && !isKnown(host.name, host.address) ? { host, url } : [];
  });
  const urls = leads.map(({ url }) => url);
  const probes = await probePeers(
    fleet.shell(witness.host),
    instanceOf(witness.host, witness),
    urls,
    CONNECT_SECONDS,
  ).catch(() => []);
  const names = leads.flatMap(({ host }, at) =>
    (probes[at]?.answer ?? 'silent') !== 'silent' && loaded.add(host) ? host.name : [],
  );
  const seen = await surveyHosts(fleet, names, { ...watch, onHost: () => {} });
  const returned = seen.filter(
    ({ etcd, kubernetes }) => etcd.some(({ held, membership }) => membership ?? !held) || kubernetes?.nodeName,
  );
  for (const facts of seen) {
    if (returned.includes(facts)) watch.onHost(facts);
    else loaded.forget(facts.name);
  }
  return returned;
}
