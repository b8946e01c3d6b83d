import type { Instance } from '../../../shared/model';
import { listOf } from '../../../shared/words';
import { etcdctl, parseReply, requests } from '../../etcd/gateway';
import { remarked, run, sh, type Script } from '../../host';
import { supervisorOf } from '../../supervisors';
import { LONG, type Executor, type Scope } from '../work';
import { revisionLedger } from './aside';
import { gatewayOf, waitForMember } from './member';

export const check: Executor<'check'> = (_, scope) => ({
  commands: [],
  everyPass: true,
  apply: () => scope.recheck(),
});

/** Writes a key and deletes it again. Resolves to the revision of the write. */
async function write(scope: Scope, member: Instance, onAccepted?: () => void): Promise<number> {
  const ledger = revisionLedger(scope, member);
  const counted = (request: Script): Script => sh`
    answer=$(${request}); echo "$answer"
    case $answer in *revision*) [ ! -e ${ledger} ] || echo write >>${ledger} ;; esac`;
  const send = async (request: Script): Promise<number> =>
    Number(parseReply(await run(scope.shell(member.host), counted(request))).header.revision);

  scope.ran(member.host, requests.put(member));
  const revision = await waitForMember(scope, member, 'etcd to accept a write', () => send(requests.put(member)));
  onAccepted?.();
  scope.info(`${member.host} accepted a write, at revision ${revision}.`);
  scope.ran(member.host, requests.delete(member));
  await scope.waitFor('etcd to delete the test key', () => send(requests.delete(member)));
  return revision;
}

export const proveWrite: Executor<'prove-write'> = ({ member, restoresService }, scope) => ({
  commands: [requests.put(member), requests.delete(member)],
  async apply() {
    await write(scope, member, () => restoresService && scope.serviceRestored());
  },
});

function hashCommand(member: Instance, revision: number | string): Script {
  return sh`${etcdctl(member)} --command-timeout 10m endpoint hashkv --rev ${revision} -w json`;
}

type Hashed = Record<'host' | 'hash' | 'compacted', string>;

export const proveCluster: Executor<'prove-cluster'> = ({ members, voters }, scope) => ({
  commands: members.flatMap((member, at) =>
    [...(at === 0 ? [requests.put(member), requests.delete(member)] : []), hashCommand(member, 'REVISION')].map(
      (command) => remarked(`On ${member.host}`, command),
    ),
  ),
  everyPass: true,
  async apply() {
    const [first] = members;
    if (!first) throw new Error('There is no member to ask.');
    const gateway = gatewayOf(scope, first);
    const [written, membership] = await Promise.all([
      write(scope, first),
      scope.waitFor('the member list', () => gateway.membership()),
    ]);
    const listed = membership.members.filter((member) => !member.isLearner).length;
    if (listed < voters) throw new Error(`The cluster has ${listed} voters, and should have ${voters}.`);

    let revision = written;
    for (const member of members) scope.ran(member.host, hashCommand(member, written));
    const hashes = await scope.waitFor('every member to hash its data', async () => {
      const at = revision;
      // Should a compaction get in the way, the next try takes a newer revision.
      const later = gateway.revision().then((now) => (revision = now));
      const [seen] = await Promise.all([Promise.all(members.map((member) => hashAt(scope, member, at))), later]);
      return seen.every(({ compacted }) => compacted === seen[0]?.compacted) && seen;
    });
    const report = listOf(hashes.map(({ host, hash }) => `${hash} on ${host}`));
    if (hashes.some(({ hash }) => hash !== hashes[0]?.hash)) throw new Error(`The members' data differs: ${report}.`);
    scope.info(`The hashes are equal: ${report}.`);
  },
});

/** A member's hash of all keys up to a revision. Hashes compare only where the compacted revision is the same. */
async function hashAt(scope: Scope, member: Instance, revision: number): Promise<Hashed> {
  // The read makes the member catch up first, and proves that it is in the quorum.
  const script = sh`
    ${supervisorOf(member).useTools}
    ${requests.read(member)} | grep -q revision
    ${hashCommand(member, revision)}`;
  const output = await run(scope.shell(member.host), script, LONG);
  const hash = /"hash":(\d+)/.exec(output)?.[1];
  if (!hash) throw new Error(`etcd gave no hash: ${output}`);
  return { host: member.host, hash, compacted: /"compact_revision":(-?\d+)/.exec(output)?.[1] ?? '0' };
}
