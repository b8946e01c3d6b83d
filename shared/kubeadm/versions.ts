import type { Field } from '../model';

/** Where kubeadm's v1beta3 and v1beta4 differ by more than a field's name. */

export const CONTROL_PLANE_TIMEOUT = 'apiServer.timeoutForControlPlane';
const HEALTH_CHECK_TIMEOUT = 'timeouts.controlPlaneComponentHealthCheck';
const DEFAULT_TIMEOUT = '4m0s';

const FOREIGN_FIELDS: Record<string, RegExp> = {
  v1beta3:
    /^(timeouts\.|proxy\.|dns\.disabled$|dryRun$|encryptionAlgorithm$|(c|caC)ertificateValidityPeriod)|\.extraEnvs\[|\.imagePullSerial$/,
  v1beta4: /^(apiServer\.timeoutForControlPlane|discovery\.timeout)$|ValidityPeriodDays$|^timeouts\.\w+Seconds$/,
};

/** kubeadm passes over a field of the other version, so it must not stand in for the one that it resembles. */
export function isForeign(path: string, apiVersion: string): boolean {
  const [group, version = ''] = apiVersion.split('/');
  return group === 'kubeadm.k8s.io' && Boolean(FOREIGN_FIELDS[version]?.test(path));
}

/** v1beta4 moved it from the cluster to each node. An older cluster keeps it too, to be compared without its nodes. */
export function shareControlPlaneTimeout(
  sections: ReadonlyMap<string, { fields: Map<string, Field> }>,
  apiVersion: string,
): void {
  const cluster = sections.get('ClusterConfiguration')?.fields;
  if (!/\/v1beta[13]$/.test(apiVersion) && !cluster?.has(CONTROL_PLANE_TIMEOUT)) return;
  const timeout = cluster?.get(CONTROL_PLANE_TIMEOUT) ?? { value: DEFAULT_TIMEOUT, written: null };
  cluster?.set(CONTROL_PLANE_TIMEOUT, timeout);
  if (timeout.value === DEFAULT_TIMEOUT) return;
  sections.get('InitConfiguration')?.fields.set(HEALTH_CHECK_TIMEOUT, timeout);
  const join = sections.get('JoinConfiguration')?.fields;
  if (!join?.has(HEALTH_CHECK_TIMEOUT)) join?.set(HEALTH_CHECK_TIMEOUT, timeout);
}
