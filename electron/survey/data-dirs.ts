import { assess } from '../../shared/diagnosis/assess';
import { toProblem } from '../../shared/errors';
import {
  dataPaths,
  memberName,
  parseInitialCluster,
  type Assessment,
  type EtcdFacts,
  type HostFacts,
} from '../../shared/model';
import { etcdsIn, hostsWithoutService } from '../../shared/queries/etcd';
import { ASIDE_ROOT, EXISTS, linesOf, run, sh } from '../host';
import type { Fleet } from '../ssh/types';

const SEARCH_SECONDS = 8;
/** Backups, and the data of an etcd that runs as a workload. */
const NOT_A_MEMBERS = [
  ASIDE_ROOT,
  '*backup*',
  '/var/lib/kubelet',
  '/var/lib/containerd',
  '/var/lib/docker',
  '/var/lib/containers',
];

/** Where the other members would keep their data, if they are set up like this one. A path may hold the member's name. */
function dataDirsLike(etcd: EtcdFacts): string[] {
  const { dataDir } = dataPaths(etcd);
  const peers = [...(etcd.membership?.members ?? []), ...parseInitialCluster(etcd)];
  return [dataDir, ...peers.map(({ name }) => dataDir.replaceAll(memberName(etcd), () => name))];
}

/**
 * A member whose unit or manifest is gone may still hold the newest data, and nothing on its host says where. So its
 * local disks are searched, and the folders that its peers use. `names` are the hosts that have just been read.
 */
export async function withDataWithoutService(fleet: Fleet, seen: Assessment, names: string[]): Promise<Assessment> {
  const bare = seen.clusters
    .flatMap((cluster) => hostsWithoutService(seen, cluster))
    .filter((host) => names.includes(host));
  if (bare.length === 0) return seen;
  const skipped = NOT_A_MEMBERS.map((path) => sh`-path ${path} -prune -o`);
  const script = sh`
    for dir in ${[...new Set(etcdsIn(seen).flatMap(dataDirsLike))]}; do ! ${EXISTS} "$dir/member" || echo "$dir"; done
    disks=$(awk '$3 ~ /^(ext[234]|xfs|btrfs|zfs|f2fs)$/ && $2 !~ /^.(var.lib.kubelet|run|proc|sys)/ { print $2 }' /proc/self/mounts)
    timeout ${SEARCH_SECONDS} find / $disks -xdev -maxdepth 8 -path /usr/share -prune -o ${skipped} \\
      -type d -path '*/member/snap' -exec realpath '{}/../..' ';' 2>/dev/null || true`;
  const search = async (facts: HostFacts): Promise<HostFacts> => {
    const { name, system, unknown } = facts;
    if (!system || !bare.includes(name)) return facts;
    try {
      const dataDirs = [...new Set([...system.leftovers.dataDirs, ...linesOf(await run(fleet.shell(name), script))])];
      return { ...facts, system: { ...system, leftovers: { ...system.leftovers, dataDirs } } };
    } catch (error) {
      // It must not pass for a blank host.
      const why = fleet.redact(toProblem(error).message);
      return { ...facts, system: null, etcd: [], unknown: [...unknown, { what: "etcd's data", why }] };
    }
  };
  return assess(seen.inventory, await Promise.all(seen.hosts.map(search)));
}
