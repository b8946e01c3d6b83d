import { assess } from '../../shared/diagnosis/assess';
import { withoutForeignHosts } from '../../shared/diagnosis/foreign-hosts';
import type { Assessment, HostFacts } from '../../shared/model';
import type { LoadedInventory } from '../inventory/load';
import type { Fleet } from '../ssh/types';
import { withDataWithoutService } from './data-dirs';
import { examine } from './examine';
import { surveyReturned } from './former-members';
import type { Watch } from './host';
import { awaitElection, surveyHosts } from './survey';

/** Reads the inventory's hosts and those that they lead to, then compares the members. */
export async function diagnose(fleet: Fleet, loaded: LoadedInventory, watch: Watch): Promise<Assessment> {
  const seen = new Map<string, HostFacts>();
  const known = (): HostFacts[] => loaded.inventory.hosts.flatMap(({ name }) => seen.get(name) ?? []);
  // The hosts that another cluster names are not followed.
  const own = (): HostFacts[] => withoutForeignHosts(loaded.inventory, known());
  for (let leads = loaded.inventory.hosts; leads.length > 0; leads = loaded.discover(own())) {
    // A bastion that does nothing else is only passed through. Members go first, since they matter most.
    const names = leads
      .filter(({ roles }) => roles.join() !== 'bastion')
      .sort((a, b) => Number(b.roles.includes('etcd')) - Number(a.roles.includes('etcd')))
      .map(({ name }) => name);
    for (const facts of await surveyHosts(fleet, names, watch)) seen.set(facts.name, facts);
  }
  for (const facts of await surveyReturned(fleet, loaded, own(), watch)) seen.set(facts.name, facts);
  const first = await withDataWithoutService(fleet, assess(structuredClone(loaded.inventory), known()), [
    ...seen.keys(),
  ]);
  const settled = await awaitElection(fleet, first, watch);
  return examine(fleet, settled, watch);
}
