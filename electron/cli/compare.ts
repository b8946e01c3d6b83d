import { RequorumError, toProblem } from '../../shared/errors';
import { compareConfigurations, parseConfiguration, type Comparison, type Configuration } from '../../shared/kubeadm';
import { formatPlace, parsePlace, type ConnectOptions, type Place } from '../../shared/model';
import { countOf, listOf } from '../../shared/words';
import { readPlace } from '../host';
import { loadInventory, type LoadedInventory } from '../inventory/load';
import { createFleet } from '../ssh/fleet';
import { toConnectOptions, type ConnectFlags } from './options';
import { askInTerminal, print, printJson } from './terminal';

export interface CompareFlags extends ConnectFlags {
  clusterWide?: boolean;
  json?: boolean;
}

/** Resolves to the exit status. */
export async function comparePlaces(left: string, right: string, flags: CompareFlags): Promise<number> {
  let comparison: Comparison;
  try {
    comparison = await compare(parsePlace(left), parsePlace(right), flags);
  } catch (error) {
    // As with diff, status 1 means "different" and nothing else, not even a host that is down.
    const { message, advice } = toProblem(error);
    throw new RequorumError('input', message, advice);
  }
  const equal = comparison.differences.length === 0;
  if (flags.json) printJson({ equal, ...comparison });
  else print(comparisonText(comparison, left, right));
  return equal ? 0 : 1;
}

async function compare(left: Place, right: Place, flags: CompareFlags): Promise<Comparison> {
  const names = [...new Set([left.host, right.host].flatMap((host) => host ?? []))];
  const options = toConnectOptions(flags);
  let loading: Promise<LoadedInventory> | undefined;
  // Two local files need no inventory.
  const leads = (): Promise<LoadedInventory> => (loading ??= loadLeads(names, options));
  const fleet = createFleet(async (name) => (await leads()).targetOf(name), options, askInTerminal);
  const read = async (place: Place): Promise<Configuration> =>
    parseConfiguration(await readPlace(place, fleet), formatPlace(place));
  try {
    const hosts = names.length ? (await leads()).inventory.hosts.filter(({ name }) => names.includes(name)) : [];
    const hostNames = hosts.flatMap((host) =>
      [host.name, host.address, host.bindAddress ?? [], host.accessAddress ?? []].flat(),
    );
    const [first, second] = await Promise.all([read(left), read(right)]);
    return compareConfigurations(first, second, flags.clusterWide ? { clusterWide: true, hostNames } : {});
  } finally {
    await fleet.close();
  }
}

/** With no inventory, a place's host is an address or an alias in the SSH configuration, as for scp. */
async function loadLeads(names: string[], options: ConnectOptions): Promise<LoadedInventory> {
  const direct = options.inventory || options.host ? [] : names;
  const hostEdits = direct.map((name) => ({ name, address: name, port: null, user: null }));
  const loaded = await loadInventory({ ...options, hostEdits }, askInTerminal);
  const stranger = names.find((name) => !loaded.inventory.hosts.some((host) => host.name === name));
  if (stranger === undefined) return loaded;
  const advice = 'Use a name that "requorum inventory" lists, or local:PATH for this machine.';
  throw new RequorumError('input', `There is no host named ${stranger}.`, advice);
}

function comparisonText({ differences, notCompared }: Comparison, left: string, right: string): string {
  const lines = differences.length
    ? [
        `${countOf(differences.length, 'difference')}, with defaults applied.`,
        `< ${left}`,
        `> ${right}`,
        ...differences.map((difference) => `\n${difference.path}\n  < ${difference.left}\n  > ${difference.right}`),
      ]
    : [`Equal${notCompared.length ? ' in what was compared' : ''}, with defaults applied.`];
  return [...lines, ...(notCompared.length ? [`\nNot compared: ${listOf(notCompared)}.`] : [])].join('\n');
}
