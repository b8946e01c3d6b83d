import { isAlive } from '../../shared/diagnosis/clusters';
import { refusal } from '../../shared/errors';
import { comparePositions, dataPaths, formatPosition, type Guard, type Member } from '../../shared/model';
import { project } from '../../shared/queries/quorum';
import { readLogEnd } from '../etcd/disk/inspect';
import { probePeers } from '../etcd/peers';
import { sh, succeeds } from '../host';
import { enforceClocks } from './certificates/checks';
import { asideData } from './etcd/aside';
import { gatewayOf } from './etcd/member';
import type { Scope } from './work';

type GuardOf<Kind> = Extract<Guard, { kind: Kind }>;

/** Throws a refusal unless the guard holds on the hosts as they are now. */
export async function enforce(guard: Guard, scope: Scope): Promise<void> {
  switch (guard.kind) {
    case 'quorum-after':
      return quorumAfter(guard, scope);
    case 'peers-silent':
      return peersSilent(guard, scope);
    case 'clocks-agree':
      return enforceClocks(guard.hosts, scope);
    case 'log-unchanged':
      return logUnchanged(guard, scope);
  }
}

async function quorumAfter({ via, change }: GuardOf<'quorum-after'>, scope: Scope): Promise<void> {
  const { members, memberId } = await gatewayOf(scope, via, 20).membership();
  const { candidates, needed } = project(members, change);
  const answers = async ({ id, peerUrls }: Member): Promise<boolean> =>
    id === memberId || (await probePeers(scope.shell(via.host), via, peerUrls)).some((p) => p.answer === 'answers');

  // A silent voter takes long to tell, and need not be waited for once enough others have answered.
  let answering = 0;
  await new Promise<void>((resolve, reject) => {
    const counted = candidates.map(async (member) => {
      if ((await answers(member)) && ++answering >= needed) resolve();
    });
    Promise.all(counted).then(() => resolve(), reject);
  });
  if (answering < needed) throw refusal(`Only ${answering} voters would answer after this step, and ${needed} must.`);
}

async function peersSilent({ witnesses, peerUrls }: GuardOf<'peers-silent'>, scope: Scope): Promise<void> {
  await Promise.all(
    witnesses.map(async (witness) => {
      const alive = (await Promise.all(peerUrls.map((url) => scope.probe(witness, url)))).find(isAlive);
      if (alive) throw refusal(`The member at ${alive.url} is not gone: it answers ${witness.host}.`);
    }),
  );
}

async function logUnchanged({ member, lastEntry }: GuardOf<'log-unchanged'>, scope: Scope): Promise<void> {
  const shell = scope.shell(member.host);
  const [now, swapHasBegun] = await Promise.all([
    readLogEnd(shell, dataPaths(member)),
    succeeds(shell, sh`[ -e ${asideData(scope, member, 'original').dataDir} ]`),
  ]);
  if (!swapHasBegun && comparePositions(now, lastEntry) !== 0) {
    throw refusal(`The log on ${member.host} now ends at ${formatPosition(now)}, so etcd has run there since.`);
  }
}
