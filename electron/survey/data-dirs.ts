import { toProblem } from '../../shared/errors';
import {
  dataPaths,
  memberName,
  parseInitialCluster,
  USUAL_DATA_DIRS,
  type EtcdFacts,
  type HostFacts,
} from '../../shared/model';
import { etcdsIn } from '../../shared/queries/etcd';
import { EXISTS, linesOf, run, sh } from '../host';
import type { Fleet } from '../ssh/types';

/** Where the other members would keep their data, if they are set up like this one. A path may hold the member's name. */
function dataDirsLike(etcd: EtcdFacts): string[] {
  const { dataDir } = dataPaths(etcd);
  const peers = [...(etcd.membership?.members ?? []), ...parseInitialCluster(etcd)];
  return [dataDir, ...peers.map(({ name }) => dataDir.replaceAll(memberName(etcd), () => name))];
}

/**
 * A host whose unit or manifest is gone may still hold the newest data. Its own survey knows only the usual places, so
 * those that `all` hosts show are checked too. It changes the facts of `fresh`.
 */
export async function findDataWithoutService(fleet: Fleet, all: HostFacts[], fresh: HostFacts[]): Promise<void> {
  const etcds = etcdsIn({ hosts: all }).filter((etcd) => !USUAL_DATA_DIRS.includes(dataPaths(etcd).dataDir));
  if (etcds.length === 0) return;
  const folders = [...new Set(etcds.flatMap(dataDirsLike))].filter((folder) => !USUAL_DATA_DIRS.includes(folder));
  const script = sh`for dir in ${folders}; do ! ${EXISTS} "$dir/member" || echo "$dir"; done`;
  const check = async (facts: HostFacts): Promise<void> => {
    if (!facts.system || etcds.every(({ cluster }) => facts.etcd.some((own) => own.cluster === cluster))) return;
    try {
      facts.system.leftovers.dataDirs.push(...linesOf(await run(fleet.shell(facts.name), script)));
    } catch (error) {
      // It must not pass for a blank host.
      Object.assign(facts, { system: null, etcd: [] });
      facts.unknown.push({ what: "etcd's data", why: fleet.redact(toProblem(error).message) });
    }
  };
  await Promise.all(fresh.map(check));
}
