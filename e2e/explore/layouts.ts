import { etcdOnly } from '../../electron/drill/etcd-only';
import { kubernetes } from '../../electron/drill/kubeadm/drill';
import type { Lab } from '../../electron/drill/lab';
import { quiet } from '../../electron/drill/machine';
import { CONFIG_FILE, PLAIN } from '../../electron/drill/plain';
import type { Drill } from '../../electron/drill/scenario';
import type { Incident, LayoutName } from './incident';

/** A secret in etcd's environment. */
export const LOGIN = 'canary-in-the-environment';

/** Where an installation keeps etcd, and the scripts with which a person handles it there. */
export interface Layout {
  build(lab: Lab, cluster: Incident['cluster']): Promise<Drill>;
  dataDir: string;
  /** Holds etcd's settings. */
  config: string;
  /** Starts etcd at boot. */
  service: string;
  stop: string;
  /** Like `stop`, with no time to write anything. */
  crash: string;
  start: string;
  addForceFlag: string;
  /** Succeeds where nothing would start etcd again. */
  isFenced: string;
}

const UNIT = {
  service: '/etc/systemd/system/etcd.service',
  stop: 'systemctl stop etcd',
  // Another fault may have taken the unit away.
  crash: '(set +e; systemctl stop --no-block etcd; systemctl kill -s KILL etcd; systemctl stop etcd; true)',
  start: '(set +e; systemctl reset-failed etcd; systemctl start --no-block etcd; true)',
  isFenced: '! systemctl is-active etcd | grep -q ^activ',
};

const KUBESPRAY = {
  ...UNIT,
  dataDir: '/var/lib/etcd',
  config: '/etc/etcd.env',
  addForceFlag: 'echo ETCD_FORCE_NEW_CLUSTER=true >>/etc/etcd.env',
};

const MANIFEST = '/etc/kubernetes/manifests/etcd.yaml';
const endPod = (signal: string) =>
  `systemctl stop kubelet; pkill -${signal} -x etcd || true; while pgrep -x etcd >/dev/null; do sleep 0.1; done`;

export const LAYOUTS: Record<LayoutName, Layout> = {
  systemd: {
    ...KUBESPRAY,
    build: (lab, { members, spares }) =>
      etcdOnly('', { members, spares, settings: { ETCD_ROOT_LOGIN: LOGIN } }).start(lab, quiet),
  },
  plain: {
    ...UNIT,
    dataDir: '/srv/etcd',
    config: CONFIG_FILE,
    addForceFlag: `echo 'force-new-cluster: true' >>${CONFIG_FILE}`,
    async build(lab, { members, spares }) {
      const drill = await etcdOnly('', { ...PLAIN, members, spares }).start(lab, quiet);
      // Or the loss of the first host would be the loss of the authority, which nobody can mend.
      const path = '/etc/etcd/pki/ca.key';
      const key = await drill.member(1).read(path);
      for (const host of drill.etcd.members) await host.write(path, key, { mode: 0o600 });
      return drill;
    },
  },
  kubespray: { ...KUBESPRAY, build: (lab) => kubernetes('', 'kubespray').start(lab, quiet) },
  kubeadm: {
    build: (lab) => kubernetes('', 'stacked').start(lab, quiet),
    dataDir: '/var/lib/etcd',
    config: MANIFEST,
    service: MANIFEST,
    stop: endPod('TERM'),
    crash: endPod('KILL'),
    start: 'systemctl start --no-block kubelet',
    addForceFlag: `sed -i 's/^    - etcd$/&\\n    - --force-new-cluster/' ${MANIFEST}`,
    isFenced: `[ ! -e ${MANIFEST} ]`,
  },
};
