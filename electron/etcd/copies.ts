import { peerUrls, type CopyFacts, type Instance } from '../../shared/model';
import { CURL, run, sh, type Hosts, type Script } from '../host';
import type { Shell } from '../ssh/types';
import { Gateway, tlsOptions } from './gateway';

/** As the members ask each other. It needs no etcdctl, and the gateway of etcd 3.4 has no such call. */
function hashRequest(member: Instance, revision: number, seconds: number): Script {
  return sh`${CURL} --http1.1 -f -m ${seconds} ${tlsOptions(member, 'peer-')} -X GET -d ${`{"revision":${revision}}`} \\
    ${`${peerUrls(member)[0]}/members/hashkv`}`;
}

interface Hashed {
  header: { revision: number };
  hash?: number;
  compact_revision?: number;
}

async function hashAt(shell: Shell, member: Instance, revision: number, seconds: number): Promise<Hashed> {
  const ask = async (at: number): Promise<Hashed> =>
    JSON.parse(await run(shell, hashRequest(member, at, seconds), { timeoutMs: 2000 * seconds })) as Hashed;
  return ask(revision).catch(async (error: Error) => {
    // An older etcd turns down the very revision that it compacted at, but hashes it as its current one.
    const current = error.message.includes('error: 400') ? await ask(0) : null;
    if (current?.header.revision !== revision) throw error;
    return current;
  });
}

interface Compared {
  member: Instance;
  /** A revision that it was seen to have, before the comparison began. */
  revision: number;
}

type Comparison = { copy: CopyFacts; reached: number; compacted?: number };

/** `hashSeconds` of 0 compares the revisions alone. */
async function compareOnce(hosts: Hosts, members: Compared[], hashSeconds: number): Promise<Comparison[]> {
  const revisions = members.map(({ revision }) => revision);
  const [revision, newest] = [Math.min(...revisions), Math.max(...revisions)];
  return Promise.all(
    members.map(async ({ member }) => {
      const shell = hosts.shell(member.host);
      const [reached, hashed] = await Promise.all([
        // After a linearizable read, a member has every revision that any other had before.
        new Gateway(shell, member).revision().catch(() => null),
        hashSeconds > 0 ? hashAt(shell, member, revision, hashSeconds).catch(() => null) : null,
      ]);
      const copy = {
        revision,
        hash: hashed && String(hashed.hash ?? 0),
        isBehind: reached !== null && reached < newest,
      };
      return { copy, reached: reached ?? revision, compacted: hashed ? (hashed.compact_revision ?? 0) : undefined };
    }),
  );
}

const HASH_SECONDS = { small: 10, large: 0, suspect: 300 };
type Size = keyof typeof HASH_SECONDS;

/** Compares the members' data at one revision. A `large` database is hashed only if its revisions already disagree. */
export async function compareCopies(hosts: Hosts, members: Compared[], size: Size): Promise<CopyFacts[]> {
  const first = await compareOnce(hosts, members, HASH_SECONDS[size]);
  const differs = first.some(({ copy }) => copy.isBehind || copy.hash !== first[0]?.copy.hash);
  if (!differs) return first.map(({ copy }) => copy);

  // A compaction in between also makes hashes differ, so only a difference that stays is believed.
  const later = members.map(({ member }, at) => ({ member, revision: first[at]?.reached ?? 0 }));
  const second = await compareOnce(hosts, later, HASH_SECONDS[size] || HASH_SECONDS.suspect);
  const areComparable = new Set(second.flatMap(({ compacted }) => compacted ?? [])).size <= 1;
  return second.map(({ copy }) => (areComparable ? copy : { ...copy, hash: null }));
}
