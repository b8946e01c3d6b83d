import { dataPaths, instanceOf, peerUrls, shareUrl, type Instance } from '../../shared/model/instance';
import { readIdentity } from '../etcd/disk';
import { detectLayouts, layoutOf } from '../layouts';
import { sh } from '../ssh/script';
import { replaceData } from './data';
import { gatewayOf } from './member';
import type { Executor } from './work';

export const retire: Executor<'retire'> = ({ host, via, oldClusterId }, scope) => {
  const find = async (): Promise<Instance | undefined> => {
    const { installed, unsupported } = await detectLayouts(scope.shell(host));
    if (unsupported) throw new Error(`${host} runs ${unsupported}. Stop it by hand.`);
    const etcd = installed.find((one) => one.cluster === via.cluster);
    return etcd && instanceOf(host, etcd);
  };
  return {
    commands: [sh`systemctl stop etcd`, sh`mv /var/lib/etcd/member ${scope.plan.asideFolder}/`],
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
      if (identity && oldClusterId && identity.clusterId !== oldClusterId) {
        throw new Error(`${host} now holds the data of another cluster, ${identity.clusterId}, so it is left alone.`);
      }
      await scope.run(host, layoutOf(member).hold(0.2));
      return replaceData(scope, member, false).apply();
    },
    async undo() {
      const member = await find();
      if (!member) return;
      await replaceData(scope, member, false).undo?.();
      await scope.run(host, layoutOf(member).release);
    },
  };
};
