import { refusal } from '../../../shared/errors';
import { dataPaths, type Instance } from '../../../shared/model';
import { quotaOf } from '../../../shared/queries/space';
import { formatBytes, listOf } from '../../../shared/words';
import { compareCopies } from '../../etcd/copies';
import { parseReply, request } from '../../etcd/gateway';
import { NEED_ROOM, remarked, sh, type Script } from '../../host';
import { LONG, type Executor, type Scope } from '../work';
import { gatewayOf, membersLedBy, waitForMember } from './member';

const LONG_SECONDS = LONG.timeoutMs / 1000 - 60;

const compaction = (via: Instance, revision: number | string): Script =>
  request(via, 'kv/compaction', { revision: String(revision), physical: true }, LONG_SECONDS);
const defragmentation = (member: Instance): Script => request(member, 'maintenance/defragment', {}, LONG_SECONDS);
const alarmRequest = (via: Instance, body: object): Script => request(via, 'maintenance/alarm', body, 20);

/** Waits until the member has applied all that came before. */
function currentRevision(scope: Scope, member: Instance): Promise<number> {
  return waitForMember(scope, member, `etcd on ${member.host} to serve`, () => gatewayOf(scope, member).revision());
}

export const compact: Executor<'compact'> = ({ via }, scope) => ({
  commands: [compaction(via, 'CURRENT')],
  async apply() {
    const output = await scope.run(via.host, compaction(via, await currentRevision(scope, via)), LONG);
    if (output.includes('required revision has been compacted')) return 'unchanged';
    parseReply(output);
    return undefined;
  },
});

/** Each member drops the compacted history at its own pace, and shrinks until it is done. */
async function settledBytesInUse(scope: Scope, member: Instance): Promise<number> {
  let before = -1;
  await currentRevision(scope, member);
  return waitForMember(scope, member, `${member.host} to finish compacting`, async () => {
    const { dbBytesInUse } = await gatewayOf(scope, member).status();
    const hasSettled = dbBytesInUse === before;
    before = dbBytesInUse;
    return hasSettled && dbBytesInUse;
  });
}

async function defragmentOne(scope: Scope, member: Instance): Promise<number> {
  const kibibytes = Math.ceil((await settledBytesInUse(scope, member)) / 1024);
  const script = sh`
    ${NEED_ROOM} ${dataPaths(member).dataDir} ${kibibytes}
    ${defragmentation(member)}`;
  parseReply(await scope.run(member.host, script, LONG));
  await currentRevision(scope, member);
  const { dbBytes } = await scope.waitFor('its new size', () => gatewayOf(scope, member).status());
  scope.info(`The database on ${member.host} now takes ${formatBytes(dbBytes)}.`);
  return dbBytes;
}

export const defragment: Executor<'defragment'> = ({ members }, scope) => ({
  commands: members.map((member) => remarked(`On ${member.host}`, defragmentation(member))),
  async apply() {
    const leads = async (member: Instance): Promise<boolean> => {
      await currentRevision(scope, member);
      return (await membersLedBy(scope, member)) !== null;
    };
    const roles = await Promise.all(members.map(async (member) => ({ member, isLeader: await leads(member) })));
    const tooLarge: string[] = [];
    for (const { member } of roles.sort((a, b) => Number(a.isLeader) - Number(b.isLeader))) {
      const bytes = await defragmentOne(scope, member);
      if (bytes < quotaOf(member)) continue;
      tooLarge.push(`${formatBytes(bytes)} on ${member.host}, whose quota is ${formatBytes(quotaOf(member))}`);
    }
    if (tooLarge.length === 0) return;
    throw refusal(
      `The live data alone exceeds the quota: ${listOf(tooLarge)}. The alarm stays, since it would be raised again.`,
      'Delete keys, which etcd still allows, or raise quota-backend-bytes on every member. Then run Requorum again.',
    );
  },
});

/** Writes must not go on over data that differs. */
async function refuseUnlessEqual(scope: Scope, instances: readonly Instance[]): Promise<void> {
  const members = await Promise.all(
    instances.map(async (member) => ({ member, revision: await currentRevision(scope, member) })),
  );
  const copies = await compareCopies(scope, members, 'suspect');
  const report = listOf(copies.map(({ hash }, at) => `${hash ?? 'none'} on ${instances[at]?.host}`));
  if (copies.some(({ hash, isBehind }) => hash === null || isBehind || hash !== copies[0]?.hash)) {
    throw refusal(`The members' data is not proved equal, so the alarm stays. The hashes are ${report}.`);
  }
  scope.info(`The hashes are equal: ${report}.`);
}

export const disarm: Executor<'disarm'> = ({ via, alarm, members }, scope) => {
  const lift = (memberID = '0'): Script => alarmRequest(via, { action: 'DEACTIVATE', alarm, memberID });
  const raised = async (): Promise<{ memberID?: string }[]> => {
    type Listed = { alarms?: { memberID?: string; alarm?: string }[] };
    const gateway = gatewayOf(scope, via);
    const { alarms = [] } = await scope.waitFor('the alarms', () => gateway.send<Listed>(alarmRequest(via, {})));
    return alarms.filter((one) => one.alarm === alarm);
  };
  return {
    commands: [lift('MEMBER_ID')],
    async apply() {
      const alarms = await raised();
      if (alarms.length === 0) return 'unchanged';
      if (alarm === 'CORRUPT' && members.length > 1) await refuseUnlessEqual(scope, members);
      for (const { memberID } of alarms) parseReply(await scope.run(via.host, lift(memberID)));
      if ((await raised()).length > 0) throw new Error(`The ${alarm} alarm was raised again at once.`);
      return undefined;
    },
  };
};
