import {
  dataPaths,
  instanceOf,
  parseInitialCluster,
  peerUrls,
  shareUrl,
  type Instance,
  type Member,
  type Membership,
} from '../../../shared/model';
import { etcdOn } from '../../../shared/queries/etcd';
import { readDisk, readIdentity } from '../../etcd/disk';
import { makeFolder, RECORD_FILE, run, sh, type Script } from '../../host';
import { detectEtcd, supervisorOf } from '../../supervisors';
import type { Executor, Scope } from '../work';
import { memberFolder } from './aside';
import { refuseMountsInData, replaceData } from './data';
import { graceWhileServing, STOPPING } from './grace';
import { gatewayOf } from './member';

/** Without the old cluster's ID, only a member list that names one of its other members shows whose etcd this is. */
async function listsOurMembers(scope: Scope, member: Instance, hasData: boolean, now: Membership): Promise<boolean> {
  const before = scope.assessment.clusters.find(({ key }) => key === member.cluster)?.members ?? [];
  const stayed = before.filter((old) => now.members.some(({ peerUrls: urls }) => shareUrl(urls, old.peerUrls)));
  const stored = hasData ? (await readDisk(scope.shell(member.host), dataPaths(member))).membership?.members : null;
  // The plan was made on this very configuration, which may name no other member.
  const seen = etcdOn(scope.assessment, member.cluster, member.host);
  if (!stored?.length && seen?.settings['initial-cluster'] === member.settings['initial-cluster']) return true;
  const theirs: Pick<Member, 'peerUrls'>[] = stored?.length ? stored : hasData ? [] : parseInitialCluster(member);
  return theirs.some(({ peerUrls: urls }) => stayed.some((ours) => shareUrl(urls, ours.peerUrls)));
}

export const retire: Executor<'retire'> = ({ host, via, oldClusterId }, scope) => {
  const find = async (): Promise<Instance | undefined> => {
    const { installed, unsupported } = await detectEtcd(scope.shell(host));
    if (unsupported) throw new Error(`${host} runs ${unsupported}. Stop it by hand.`);
    const etcd = installed.find((one) => one.cluster === via.cluster);
    return etcd && instanceOf(host, etcd);
  };
  const hold = (member: Instance): Script => supervisorOf(member).hold(graceWhileServing(scope, member));
  // The host may be away while the plan is made. It is shown as installed like the other members.
  const expected = { ...via, host };
  const folder = memberFolder(scope, expected);

  // With the record of a run that was open when it left, the next survey would take the data for a member's.
  const forget = sh`[ ! -e ${RECORD_FILE} ] || mv ${RECORD_FILE} ${folder}/`;
  return {
    commands: [hold(expected), forget, ...replaceData(scope, expected, false).commands],
    async apply() {
      const member = await find();
      if (!member) return 'unchanged';
      const [identity, now] = await Promise.all([
        readIdentity(scope.shell(host), dataPaths(member)),
        scope.waitFor('the member list', () => gatewayOf(scope, via).membership()),
      ]);
      // The address may have gone to a replacement, or the host may have joined again since.
      const isMember = now.members.some(({ id, peerUrls: urls }) =>
        identity ? identity.clusterId === now.clusterId && identity.memberId === id : shareUrl(urls, peerUrls(member)),
      );
      if (isMember) return 'unchanged';
      const isOurs =
        identity && oldClusterId
          ? identity.clusterId === oldClusterId
          : await listsOurMembers(scope, member, identity !== null, now);
      if (!isOurs) {
        const whose = identity
          ? `holds the data of another cluster, ${identity.clusterId}`
          : 'is set up for another cluster';
        throw new Error(`${host} now ${whose}, so it is left alone.`);
      }
      await refuseMountsInData(scope, member);
      await scope.run(host, sh`${makeFolder(folder)}\n${hold(member)}\n${forget}`, STOPPING);
      return replaceData(scope, member, false).apply();
    },
    async undo() {
      // A host that was left alone has no folder, and a hold there is not this run's.
      const wasRetired = await run(scope.shell(host), sh`[ ! -d ${folder} ] || echo yes`);
      const member = wasRetired && (await find());
      if (!member) return;
      await replaceData(scope, member, false).undo?.();
      await scope.run(host, supervisorOf(member).release);
    },
  };
};
