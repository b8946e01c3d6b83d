import { ADMIN_KUBECONFIG, DISCOVERY_FILE, KUBEADM_FILE, MANIFESTS } from '../../../shared/model';
import { sh } from '../../host';
import { until } from '../machine';
import type { Fault } from '../scenario';
import type { KubernetesDrill } from './drill';
import { CLIENT_FILE, clientConfiguration, SPENT_TOKEN } from './kubespray';

/** As after `remove_anonymous_access: true` on a Kubespray cluster whose worker had joined already. */
export const removeAnonymousAccess: Fault<KubernetesDrill> = async (drill) => {
  const discovery = { file: { kubeConfigPath: DISCOVERY_FILE }, tlsBootstrapToken: SPENT_TOKEN };
  await drill.kubectl(sh`-n kube-public delete rolebinding kubeadm:bootstrap-signer-clusterinfo`);
  await drill.worker.write(CLIENT_FILE, clientConfiguration(drill.worker, discovery), { mode: 0o640 });
  await drill.setVariables({ remove_anonymous_access: true });
};

/** Puts two names that kubeadm rejects into a Kubespray cluster's certSANs: one from the inventory, one from n2. */
export const addBadCertificateNames: Fault<KubernetesDrill> = async (drill) => {
  const [supplied, fullName] = ['node1,', 'kube-master.k8s_cluster'];
  const addNames = `s/^\\( *\\)- kubernetes$/&\\n\\1- ${supplied}\\n\\1- ${fullName}/`;
  for (const host of drill.controlPlanes) await host.run(sh`sed -i ${addNames} ${KUBEADM_FILE}`);
  await drill.lab.host('n2').run(sh`sed -i ${`s/ n2$/ ${fullName} n2/`} /etc/hosts`);
  await drill.kubectl(sh`
    -n kube-system get configmap kubeadm-config -o yaml | sed ${addNames} |
      kubectl --kubeconfig ${ADMIN_KUBECONFIG} replace -f -`);
  await drill.setVariables({ supplementary_addresses_in_ssl_keys: [supplied] });
};

/** As after a control-plane host was taken out by hand: the worker's proxy still lists it. */
export const leaveStaleUpstream: Fault<KubernetesDrill> = ({ lab, worker }) =>
  worker.run(sh`sed -i ${`s/least_conn;/&\\n    server ${lab.subnet}.99:6443;/`} /etc/nginx/nginx.conf`);

/** A backup from before an edit. Its name sorts last, so the kubelet prefers it. */
export const copySecondsManifest: Fault = async ({ etcd, member }) => {
  const host = member(2);
  await host.run(sh`
    cd ${MANIFESTS}; sed 's/^    - etcd$/&\\n    - --log-level=warn/' etcd.yaml >.copy; mv .copy etcd.yaml.bak`);
  await until('the kubelet to run the copy', () => host.run(sh`pgrep -ax etcd | grep -qe --log-level=warn`));
  await etcd.gateway.caughtUp([host]);
};
