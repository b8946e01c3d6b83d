import { toProblem } from '../../shared/errors';
import { memo } from '../../shared/memo';
import {
  formatPlace,
  type Assessment,
  type BackupFacts,
  type Choices,
  type Place,
  type SnapshotReading,
} from '../../shared/model';
import { planRecovery } from '../../shared/planner/plan';
import { backupsIn, holdsData, isUnranked } from '../../shared/queries/data-sources';
import { etcdsIn, instanceOn } from '../../shared/queries/etcd';
import { traitsOf } from '../../shared/queries/supervisors';
import { Unreadable } from '../etcd/disk/protobuf';
import { withFile } from '../etcd/snapshots/stored-file';
import { countKeys } from '../etcd/snapshots/tool';
import { cannotRestore, verifySnapshot } from '../etcd/snapshots/verify';
import { sh, type Hosts } from '../host';
import { supervisorOf } from '../supervisors';
import { withRevision } from './backups';

/** Each answer in the wizard makes a new plan, but a file is read whole only once for each diagnosis. */
const readings = new WeakMap<Assessment, Map<string, Promise<unknown>>>();

/** A read that failed is tried again for the next plan. */
function readOnce<T>(assessment: Assessment, key: unknown[], read: () => Promise<T>): Promise<T> {
  const cache = memo(readings, assessment, () => new Map());
  const name = JSON.stringify(key);
  const reading = memo(cache, name, read) as Promise<T>;
  reading.catch(() => cache.delete(name));
  return reading;
}

/** Adds what a diagnosis has no time for: the chosen file verified, and the backups' revisions and key counts. */
export async function withSnapshots(diagnosed: Assessment, choices: Choices, hosts: Hosts): Promise<Assessment> {
  const ranksCopies = !choices.snapshot && planRecovery(diagnosed, choices).sources.length > 0;
  const seen = ranksCopies
    ? await readOnce(diagnosed, ['unpacked'], () => withGzippedRead(diagnosed, hosts))
    : diagnosed;
  const { sources, decisions } = planRecovery(seen, choices);
  if (choices.snapshot) {
    // A member's own database may be in use. What the survey read of it has to do.
    const place = choices.snapshot;
    const isMembers = sources.some((source) => source.kind === 'survivor' && source.chosen);
    return isMembers ? seen : { ...seen, snapshot: await readChosen(seen, place, hosts) };
  }
  if (!decisions.some(({ kind, optional }) => kind === 'snapshot' && !optional)) return seen;
  return mapBackups(seen, async (one, place) => ({ ...one, keyCount: await keysIn(seen, place, one.revision, hosts) }));
}

type BackupChange = (backup: BackupFacts, place: Place) => Promise<BackupFacts>;

async function mapBackups(seen: Assessment, change: BackupChange): Promise<Assessment> {
  const hosts = seen.hosts.map(async (host) => {
    const backups = host.backups.map((backup) => change(backup, { host: host.name, path: backup.path }));
    return { ...host, backups: await Promise.all(backups) };
  });
  return { ...seen, hosts: await Promise.all(hosts) };
}

/** A gzipped backup's revision takes several passes over it, so only the newest on each host is read. */
async function withGzippedRead(seen: Assessment, hosts: Hosts): Promise<Assessment> {
  const unranked = backupsIn(seen).filter((backup) => isUnranked(seen, backup));
  return mapBackups(seen, async (backup, place) => {
    if (unranked.find((one) => one.place.host === place.host)?.place.path !== place.path) return backup;
    // One that cannot be read keeps its unknown revision, which the plan then asks about.
    const described = await withFile(place, hosts, ({ read }) => withRevision(backup, read, Infinity)).catch(() => []);
    return described[0] ?? backup;
  });
}

async function readChosen(seen: Assessment, place: Place, hosts: Hosts): Promise<SnapshotReading> {
  try {
    const facts = await withFile(place, hosts, (file) =>
      readOnce(seen, [formatPlace(place), file.storedBytes, file.modifiedAt], () => verifySnapshot(place, file)),
    );
    return { ...facts, keyCount: facts.file.isGzipped ? null : await keysIn(seen, place, facts.revision, hosts) };
  } catch (error) {
    return { problem: toProblem(error instanceof Unreadable ? cannotRestore(place, error) : error) };
  }
}

async function keysIn(seen: Assessment, place: Place, revision: number | null, hosts: Hosts): Promise<number | null> {
  const { host, path } = place;
  if (revision === null) return null;
  // etcd's tool counts its own bookkeeping too, which would hide that a backup is empty.
  if (!holdsData({ revision })) return 0;
  if (host === null || path.endsWith('.gz')) return null;
  // A static pod that does not run has to have its tools copied out, and planning changes nothing.
  const member = instanceOn(seen, 'main', host);
  const isRunning = etcdsIn(seen, 'main').some((etcd) => etcd.host === host && etcd.process === 'running');
  const useTools = member && (isRunning || traitsOf(member).program) ? supervisorOf(member).useTools : sh``;
  return readOnce(seen, [host, path, revision], () => countKeys(hosts.shell(host), path, useTools));
}
