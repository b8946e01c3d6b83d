import type { Instance } from '../model';

/** What rules and plans need to know of whatever runs a member. */
interface Traits {
  /** "etcd runs ...". */
  words: string;
  restartsOnEdit: boolean;
  /** It runs while the kubelet does, and no longer. */
  followsKubelet: boolean;
  /** etcd's program on the host. Null where it is only in an image. */
  program: string | null;
  /** What gets etcd's tools out of that image. */
  imageTool: string | null;
  /** For the operator's own shell. `stop` has `$pid`. */
  byHand: { pid: string; stop: string };
}

export function traitsOf({ install }: Pick<Instance, 'install'>): Traits {
  switch (install.supervisor) {
    case 'systemd':
      return {
        words: 'under systemd',
        restartsOnEdit: false,
        followsKubelet: false,
        program: install.binary,
        imageTool: null,
        byHand: {
          pid: `systemctl show -p MainPID ${install.unit} | cut -d= -f2`,
          stop: `systemctl stop ${install.unit}`,
        },
      };
    case 'static-pod':
      return {
        words: 'as a static pod',
        restartsOnEdit: true,
        followsKubelet: true,
        program: null,
        imageTool: 'ctr',
        byHand: {
          // Only a static pod's UID has no dashes.
          pid: "pgrep -x etcd | while read -r p; do grep -qE '/pods/[0-9a-f]{32}/' /proc/$p/mountinfo && echo $p; done",
          // The kubelet would start etcd again, and without its log it can found a new cluster.
          stop: 'systemctl stop kubelet && kill $pid',
        },
      };
  }
}
